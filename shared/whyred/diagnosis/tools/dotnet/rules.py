""".NET, MSBuild and PowerShell."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    FILE,
    LIKELY,
    MessagePlace,
    Role,
    Rule,
)

RULES = (
    Rule(
        "dotnet-test",
        patterns=(
            r"^(?:Failed|X|failed) +(?P<test>[\w.+]+(?:\(.*\))?) [\[(][<\d][\d. a-z]*[\])]$",
            r"^Failed   (?P<test>\S+)$",
            r"^\[-\] (?P<test>.+) [\d.]+m?s(?: \(.*\))?$",
        ),
        matches=(
            "Failed Shop.CartTests.AddsAnItem [12 ms]",
            "Failed   Shop.CartTests.AddsAnItem",
            "[-] Cart.adds an item 12ms (10ms|2ms)",
        ),
        ignores=("Passed Shop.CartTests.AddsAnItem [12 ms]", "Failed to connect [12 ms]"),
        category=Category.TEST,
        role=Role.TEST,
        message=MessagePlace.BELOW,
        reproduce="dotnet test --filter {test}",
    ),
    Rule(
        "msvc",
        patterns=(
            rf"^{FILE}\((?P<line>\d+)(?:,\d+)*\) ?: (?:fatal )?error\b",
            r": (?:fatal )?error (?:LNK|CS|C|NETSDK)\d{4}",
        ),
        matches=(
            "D:\\shop\\cart.cpp(3,9): error C2065: 'total': undeclared identifier",
            "cart.obj : error LNK2019: unresolved external symbol total",
        ),
        ignores=(
            "cart.obj : warning LNK4217: imported external symbol total",
            "cart.cpp(3,9): warning C4101: unreferenced local variable",
        ),
        category=Category.BUILD,
    ),
    Rule(
        "msbuild",
        patterns=(r": error MSB\d{4}",),
        matches=("MSBUILD : error MSB1009: Project file does not exist.",),
        ignores=("MSBUILD : warning MSB1009: Project file does not exist.",),
        category=Category.BUILD,
        weight=LIKELY,
        summary=True,
    ),
    Rule(
        "powershell-error",
        patterns=(r"^[\w-]+: (?P<file>\S+\.ps1):(?P<line>\d+)$",),
        matches=("Write-Error: D:\\shop\\build.ps1:9",),
        ignores=("Write-Output D:\\shop\\build.ps1", "Running build.ps1"),
        weight=LIKELY,
        message=MessagePlace.BELOW,
    ),
)
