"""Packages that cannot be resolved or installed."""

from whyred.category import Category
from whyred.diagnosis.rule import LIKELY, WEAK, MessagePlace, Rule

RULES = (
    Rule(
        "pip-verdict",
        patterns=(r"^(?:ERROR: )?(?:No matching distribution found|ResolutionImpossible)",),
        matches=("ERROR: No matching distribution found for cart==9.1",),
        ignores=("Found a matching distribution",),
        category=Category.DEPENDENCY,
        summary=True,
    ),
    Rule(
        "pip",
        patterns=(
            r"^(?:ERROR: )?Could not find a version that satisfies",
            r"^ERROR: (?:Cannot install |Package '.*' requires a different Python|Invalid requirement"
            r"|Could not install packages|THESE PACKAGES DO NOT)",
            r"^(?:ERROR: \S+ is not a (?:supported wheel|valid editable)"
            r"|error: externally-managed-environment)",
        ),
        matches=(
            "ERROR: Could not find a version that satisfies the requirement cart==9.1",
            "ERROR: Cannot install cart==1 and shop==2 because these package versions have conflicting "
            "dependencies.",
            "error: externally-managed-environment",
        ),
        ignores=("Found a version that satisfies the requirement cart",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "wheel",
        patterns=(r"^(?:ERROR: |× )?(?:Failed (?:building wheel for|to build)|Could not build wheels for) ",),
        matches=("ERROR: Failed building wheel for cart",),
        ignores=("Building wheel for cart (pyproject.toml): started",),
        category=Category.DEPENDENCY,
        weight=WEAK,
    ),
    Rule(
        "uv",
        patterns=(r"^(?:× |error: )No solution found when resolving",),
        matches=("× No solution found when resolving dependencies:",),
        ignores=("Resolved 12 packages in 3ms",),
        category=Category.DEPENDENCY,
        message=MessagePlace.BELOW,
    ),
    Rule(
        "python-lock",
        patterns=(
            r"(?:The lockfile at `\S+` needs to be updated|pyproject\.toml changed significantly since"
            r"|Your Pipfile\.lock \S+ is out of date)",
            r"^(?:PackagesNotFound|Unsatisfiable|LibMambaUnsatisfiable)Error",
            r"version solving failed|Could not solve for environment specs",
            r"^error: (?:Distribution `.*` can't be installed|No interpreter found for)",
        ),
        matches=(
            "error: The lockfile at `uv.lock` needs to be updated, but `--locked` was provided.",
            "PackagesNotFoundError: The following packages are not available from current channels:",
            "Because shop depends on cart (9) which doesn't match any versions, version solving failed.",
            "error: No interpreter found for Python 3.99 in managed installations",
        ),
        ignores=("Writing the lockfile",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "npm-install",
        patterns=(
            r"^(?:ERESOLVE (?:unable|could not)|notarget No matching version|404 +(?:Not Found"
            r"|'\S+' is not in)|`npm ci` can only install)",
            r"^(?:(?:notsup|engine) (?:Unsupported|Not compatible)|\S+ integrity checksum failed)",
        ),
        matches=(
            "npm error ERESOLVE unable to resolve dependency tree",
            "npm error engine Not compatible with your version of node/npm: cart@9",
        ),
        ignores=("npm warn ERESOLVE overriding peer dependency",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "yarn",
        patterns=(
            r"^error (?:Couldn't find (?:package|any versions)|Your lockfile needs to be updated"
            r'|\S+ The engine "\w+" is incompatible)',
            r"YN00(?:28: (?:│ )?The lockfile would have been|82: |35: |18: |09: )"
            r"|lockfile had changes, but lockfile is frozen",
        ),
        matches=(
            "error Your lockfile needs to be updated, but yarn was run with `--frozen-lockfile`.",
            "➤ YN0028: The lockfile would have been modified by this install, which is explicitly forbidden.",
        ),
        ignores=("➤ YN0000: Done with warnings",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "pnpm",
        patterns=(
            r"ERR_PNPM_(?:\w*LOCKFILE|NO_MATCHING|FETCH_40|PEER_DEP|UNSUPPORTED|BAD_PM|WORKSPACE_PKG"
            r"|IGNORED_BUILDS|\w*PATCH)",
        ),
        matches=('ERR_PNPM_OUTDATED_LOCKFILE  Cannot install with "frozen-lockfile"',),
        ignores=("ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL  cart@1.0.0 test",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "cargo-resolve",
        patterns=(
            r"^error: (?:failed to (?:select a version|get `|load source|download|parse (?:manifest|lock))"
            r"|no matching package|the lock file .* needs to be)",
            r"^error: (?:package `.*` cannot be built because|rustc \S+ is not supported by"
            r"|cannot update the lock file)",
        ),
        matches=(
            'error: failed to select a version for the requirement `cart = "^9"`',
            "error: package `cart v9.0.0` cannot be built because it requires rustc 1.99 or newer",
        ),
        ignores=("Updating the lock file",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "go-modules",
        patterns=(
            r"(?:missing go\.sum entry|no required module provides package|updates to go\.mod needed"
            r"|invalid version: unknown revision|go\.mod requires go >=)",
            r"^(?:go: .*(?:invalid version|404 Not Found|410 Gone|inconsistent vendoring|cannot find module"
            r"|errors parsing)|verifying .* checksum mismatch)",
        ),
        matches=(
            "main.go:4:2: missing go.sum entry for module providing package example.com/cart",
            "go: example.com/cart@v9.0.0: invalid version: bad tag",
        ),
        ignores=("go: added example.com/cart v1.0.0",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "jvm-resolve",
        patterns=(
            r"(?:Could not resolve dependencies for|or one of its dependencies could not be resolved"
            r"|Non-resolvable (?:parent|import) POM)",
            r"^(?:Rule \d+: \S+ failed with message|> Could not (?:find|resolve) [\w.-]+:[\w.-]+"
            r"|Plugin \[id: .* was not found|\S*ResolveException: )",
        ),
        matches=(
            "[ERROR] Failed to execute goal on project shop: Could not resolve dependencies for project "
            "shop:shop:jar:1",
            "> Could not find shop:cart:9.1.",
        ),
        ignores=("Resolving dependencies for project shop",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "bundler",
        patterns=(
            r"^(?:Bundler could not find compatible|Could not find (?:gem '|compatible versions"
            r"|\S+ in (?:any of the|locally))|Your Ruby version is)",
            r"requires [Rr]uby version|because frozen mode is set",
            r"^(?:An error occurred while installing \S+ \(|ERROR: +Error installing )",
        ),
        matches=(
            "Could not find gem 'cart (= 9.1)' in locally installed gems.",
            "ERROR: cart-9.1 requires ruby version >= 3.9",
            "An error occurred while installing cart (9.1), and Bundler cannot continue.",
        ),
        ignores=("Bundle complete! 3 Gemfile dependencies",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "system-packages",
        patterns=(
            r"^E: (?:Unable to (?:locate|correct)|Package '.*' has no|Version '.*' for|Failed to fetch"
            r"|The repository|Unmet dep|Couldn't find)",
            r"^(?:ERROR: unable to select packages|Error: (?:Unable to find a match|No available formula)"
            r"|error: target not found|dpkg: error processing)",
        ),
        matches=("E: Unable to locate package libcart-dev", "Error: Unable to find a match: cart-devel"),
        ignores=("Reading package lists...",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "other-packages",
        patterns=(
            r"(?:error NU\d{4}: |Your requirements could not be resolved|CocoaPods could not find compatible"
            r"|Could not resolve package dependencies)",
        ),
        matches=("Shop.csproj : error NU1101: Unable to find package Cart.",),
        ignores=("Restored Shop.csproj",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "dependabot",
        patterns=(r"Handled error whilst updating \S+ |ERROR <job_\d+> Error (?:processing|during)",),
        matches=(
            "updater | 2026/01/02 03:04:05 INFO <job_1> Handled error whilst updating cart: unknown_error",
            "updater | 2026/01/02 03:04:05 ERROR <job_1> Error processing cart (Timeout)",
        ),
        ignores=("updater | 2026/01/02 03:04:05 INFO <job_1> Checking if cart needs updating",),
        category=Category.DEPENDENCY,
    ),
    Rule(
        "dependabot-results",
        patterns=(r"^Dependabot encountered '\d+' error",),
        matches=("Dependabot encountered '1' error(s) during execution",),
        ignores=("Dependabot encountered an error performing the update",),
        category=Category.DEPENDENCY,
        message=MessagePlace.IN_TABLE,
    ),
    Rule(
        "dependabot-summary",
        patterns=(r"^Dependabot encountered an error",),
        matches=("Dependabot encountered an error performing the update",),
        ignores=("Dependabot is up to date",),
        category=Category.DEPENDENCY,
        weight=WEAK,
        generic=True,
    ),
    Rule(
        "missing-download",
        patterns=(
            r"(?:URL returned error|Unexpected HTTP response|HTTP Error|server returned error:(?: HTTP\S+)?"
            r"):? 4(?:04|10)\b|ERROR 4(?:04|10): ",
        ),
        matches=(
            "curl: (22) The requested URL returned error: 404",
            "2026-01-02 03:04:05 ERROR 404: Not Found.",
            "##[error]Unexpected HTTP response: 404",
            "urllib.error.HTTPError: HTTP Error 410: Gone",
        ),
        ignores=("curl: (22) The requested URL returned error: 503",),
        category=Category.DEPENDENCY,
        weight=LIKELY,
    ),
    Rule(
        "missing-module",
        patterns=(
            r"^(?:ModuleNotFoundError|ImportError): No module named"
            r"|^\S*python[\d.]*(?:\.exe)?: No module named",
            r"^(?:Error(?: \[ERR_MODULE_NOT_FOUND\])?: Cannot find (?:module|package) "
            r"|Can't locate \S+ in @INC)",
            r"(?:cannot load such file -- |error while loading shared libraries"
            r"|cannot open shared object file)",
        ),
        matches=(
            "ModuleNotFoundError: No module named 'cart'",
            "Error: Cannot find module 'cart'",
            "./shop: error while loading shared libraries: libcart.so.1",
        ),
        ignores=("Loaded the module named 'cart'",),
        category=Category.DEPENDENCY,
        weight=LIKELY,
    ),
)
