# What `sam build` runs. The dependencies are installed once, as a layer; each function holds only whyred's
# own code. Nothing is compiled from C, so any machine can build for either architecture.

ARCHITECTURE ?= arm64
PLATFORM_arm64 := aarch64-manylinux_2_34
PLATFORM_x86_64 := x86_64-manylinux_2_34

# SAM runs this file from a scratch directory.
ROOT := $(shell cd "$$(dirname "$(strip $(MAKEFILE_LIST))")/../.." && pwd)
UV := $(shell command -v "$(ROOT)/.venv/bin/uv" || echo uv)
PYTHON313 := $(or $(shell "$(ROOT)/infra/find-python"),$(error the build needs Python 3.13))

# Lambda's disk is read-only, so without this every cold start would compile every import again.
precompile = "$(PYTHON313)" -m compileall -q -f -j 0 --invalidation-mode unchecked-hash -d $(2) $(1)

.SILENT:

build-Dependencies:
	"$(UV)" pip install --quiet --python "$(PYTHON313)" --target "$(ARTIFACTS_DIR)/python" --link-mode copy \
		--python-platform $(or $(PLATFORM_$(ARCHITECTURE)),$(error ARCHITECTURE is arm64 or x86_64)) \
		--only-binary :all: --require-hashes --requirements - < "$(ROOT)/infra/pins/bundle.txt"
	rm -rf "$(ARTIFACTS_DIR)/python/bin"
	$(call precompile,"$(ARTIFACTS_DIR)/python",/opt/python)

build-%Function:
	cp -R "$(ROOT)/shared/whyred" "$(ROOT)/functions/whyred_functions" "$(ARTIFACTS_DIR)"
	find "$(ARTIFACTS_DIR)" -name __pycache__ -prune -exec rm -rf {} +
	$(call precompile,"$(ARTIFACTS_DIR)",/var/task)
