# Building and deploying. The Makefile that includes this defines VENV and its stamp.

STACK ?= whyred
ARCHITECTURE ?= arm64
# More of the template's parameters, such as PARAMETERS="AlarmEmail=oncall@example.com".
PARAMETERS ?=

# SAM ignores AWS_REGION, which the AWS CLI and whyred prefer to AWS_DEFAULT_REGION.
REGION_OPTION := $(if $(AWS_REGION),--region $(AWS_REGION))

SAM := SAM_CLI_TELEMETRY=0 .venv-sam/bin/sam
# `make pins UPGRADE=` only adds and removes packages, and keeps the versions of the others.
UPGRADE ?= --upgrade
PIN := $(VENV)/bin/uv pip compile --quiet $(UPGRADE) --generate-hashes --no-header --no-annotate

.PHONY: build deploy test-deploy pins manifests

build: .venv-sam/.installed ## Build the stack for Lambda, without Docker
	ARCHITECTURE=$(ARCHITECTURE) $(SAM) build --template infra/template.yaml \
		--parameter-overrides Architecture=$(ARCHITECTURE)

deploy: build ## Build and deploy the stack, with the usual AWS credentials
	$(SAM) deploy --stack-name $(STACK) --resolve-s3 --s3-prefix $(STACK) --no-progressbar \
		$(REGION_OPTION) --capabilities CAPABILITY_IAM --no-fail-on-empty-changeset \
		--parameter-overrides Architecture=$(ARCHITECTURE) $(PARAMETERS)
	@echo "For a new stack, the next step is: $(VENV)/bin/whyred setup --stack $(STACK)"

test-deploy: .venv-sam/.installed .venv-ministack/.installed ## Build, deploy to a local emulator and test
	$(VENV)/bin/pytest -m deploy tests/deploy

pins: $(VENV)/.installed ## Pin the newest versions of everything that is installed
	sed -n '/^dependencies = \[/,/# The command line/s/^  "\(.*\)",$$/\1/p' pyproject.toml | \
		$(PIN) --python-version 3.13 --python-platform aarch64-manylinux_2_34 --only-binary :all: - -o infra/pins/bundle.txt
	for tool in sam ministack; do \
		$(PIN) --python-version 3.13 --universal infra/pins/$$tool.in -o infra/pins/$$tool.txt || exit; \
	done
	$(PIN) --python-version 3.11 --universal --extra dev pyproject.toml -o infra/pins/development.txt

manifests: $(VENV)/.installed ## Write the copies of the apps' manifests again
	$(VENV)/bin/python -m whyred_cli.operations.manifests infra

# SAM and ministack each pin libraries that whyred also uses, so each has an environment of its own.
.venv-%/.installed: infra/pins/%.txt | $(VENV)/.installed
	python=$$(infra/find-python) && $(VENV)/bin/uv venv --quiet --allow-existing --python "$$python" $(@D)
	$(VENV)/bin/uv pip sync --quiet --compile-bytecode --require-hashes --python $(@D)/bin/python $<
	touch $@
