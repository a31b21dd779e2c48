"""Networks, services, machines and system packages."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    LIKELY,
    Rule,
)

RULES = (
    Rule(
        "disk-full",
        patterns=(
            r"(?i)no space left on device|\WENOSPC\b|not enough space on the disk|disk quota exceeded",
        ),
        matches=("tar: cart.a: Cannot write: No space left on device",),
        ignores=("No space is needed before a colon",),
        category=Category.INFRA,
    ),
    Rule(
        "out-of-memory",
        patterns=(
            r"(?:JavaScript heap out of memory|java\.lang\.OutOfMemoryError|[Cc]annot allocate memory"
            r"|OOMKilled|std::bad_alloc)",
            r"^MemoryError",
            r"(?:(?:CUDA|runtime:|error:|fatal:) [Oo]ut of memory|Killed signal terminated program"
            r"|memory exhausted)",
        ),
        matches=(
            "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory",
            "MemoryError",
            "c++: fatal error: Killed signal terminated program cc1plus",
        ),
        ignores=("Checking out of memory-store branch",),
        category=Category.INFRA,
    ),
    Rule(
        "killed",
        patterns=(r"^(?:\S+: line \d+: +\d+ Killed\b|Killed$)", r"signal: (?:killed|9, SIGKILL)"),
        matches=("./build.sh: line 4:  2210 Killed    make", "go build: signal: killed"),
        ignores=("Killed 3 stale workers",),
        category=Category.INFRA,
        weight=LIKELY,
        generic=True,
    ),
    Rule(
        "name-lookup",
        patterns=(
            r"(?i)could(?: not|n't) resolve (?:host|proxy)|temporary failure (?:in name resolution"
            r"|resolving)|name or service not known",
            r"getaddrinfo (?:ENOTFOUND|EAI_AGAIN|failed)|: no such host|UnknownHostException"
            r"|unable to resolve host address",
        ),
        matches=(
            "fatal: unable to access 'https://example.com/': Could not resolve host: example.com",
            "Error: getaddrinfo EAI_AGAIN example.com",
        ),
        ignores=('Could not resolve "./cart"',),
        category=Category.INFRA,
        weight=LIKELY,
    ),
    Rule(
        "connection",
        patterns=(
            r"(?i)connection (?:was )?(?:timed out|reset|refused|closed by|aborted|broken)"
            r"|network is unreachable|no route to host",
            r"E(?:CONNRESET|CONNREFUSED|TIMEDOUT|SOCKETTIMEDOUT|HOSTUNREACH|NETUNREACH)\b|socket hang up"
            r"|i/o timeout",
            r"(?i)TLS handshake timeout|(?:read|connect|operation|request) timed out"
            r"|(?:connect|request) timeout"
            r"|failed to connect to|max retries exceeded with url",
            r"(?:remote end hung up unexpectedly|RPC failed; |fatal: early EOF|Client\.Timeout exceeded"
            r"|context deadline exceeded|stream error: stream ID)",
            r"^curl: \((?:6|7|18|28|35|52|55|56|92)\)",
        ),
        matches=(
            "curl: (56) Recv failure: Connection reset by peer",
            "npm error code ECONNRESET",
            "Unable to download artifact(s): Request timeout: /artifacts",
            "net/http: TLS handshake timeout",
            "error: RPC failed; curl 92 HTTP/2 stream 5 was not closed cleanly",
            "curl: (52) Empty reply from server",
        ),
        ignores=("Opening a connection to the cart",),
        category=Category.INFRA,
        weight=LIKELY,
    ),
    Rule(
        "service-error",
        patterns=(
            r"(?i)50[0234][ :(,-]*(?:internal server error|bad gateway|service (?:temporarily )?unavailable"
            r"|gateway time|server error)",
            r"(?i)(?:returned error|status(?: code)?|HTTP(?: error| response)?"
            r"|response(?: code)?)[ :=]+(?:50[0234]|429)\b",
            r"\((?:ServiceUnavailable|InternalError|SlowDown|Throttling\w*)\) when calling",
        ),
        matches=(
            "HTTP/1.1 502 Bad Gateway",
            "curl: (22) The requested URL returned error: 503",
            "An error occurred (SlowDown) when calling the GetObject operation",
        ),
        ignores=("Served 502 requests",),
        category=Category.INFRA,
        weight=LIKELY,
    ),
    Rule(
        "rate-limit",
        patterns=(
            r"(?i)rate limit (?:exceeded|reached)|(?:secondary|pull) rate limit|too ?many ?requests"
            r"|storage quota has been hit",
        ),
        matches=("toomanyrequests: You have reached your pull rate limit.",),
        ignores=("Setting the rate limit to 10",),
        category=Category.INFRA,
        weight=LIKELY,
    ),
    Rule(
        "certificate",
        patterns=(
            r"(?i)no (?:alternative )?certificate subject|certificate (?:has expired|verify failed"
            r"|signed by unknown)|SSL certificate problem|PKIX path \w+ failed",
        ),
        matches=("curl: (60) SSL certificate problem: certificate has expired",),
        ignores=("Installing the certificate",),
        category=Category.INFRA,
        weight=LIKELY,
    ),
    Rule(
        "machine",
        patterns=(
            r"(?:Cannot connect to the Docker daemon|Failed to initialize container"
            r"|pod failed to come online|No CUDA GPUs are|uncorrectable ECC|communicate with the NVIDIA)",
            r"(?:Could not get lock /var/lib|Hash Sum mismatch|Failed to download (?:action|archive)"
            r"|Timeout waiting for emulator|container \S+ is unhealthy)",
        ),
        matches=(
            "Cannot connect to the Docker daemon at unix:///var/run/docker.sock.",
            "dependency failed to start: container shop-db-1 is unhealthy",
            "E: Could not get lock /var/lib/dpkg/lock-frontend.",
        ),
        ignores=("Connected to the Docker daemon",),
        category=Category.INFRA,
        weight=LIKELY,
    ),
    Rule(
        "command-timeout",
        patterns=(
            r"^(?:Error: )?(?:Timeout of \d+ms hit|Command (?:timed out|took >)|timeout: sending signal"
            r"|Timeout \(\d+ minutes\) reached)",
        ),
        matches=("Timeout of 600000ms hit",),
        ignores=("Timeout is 10 minutes",),
        category=Category.TIMEOUT,
        weight=LIKELY,
        generic=True,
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
)
