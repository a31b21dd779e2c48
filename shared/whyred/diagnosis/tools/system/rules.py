"""Networks, services, machines and system packages."""

from whyred.category import Category
from whyred.diagnosis.rule import (
    LIKELY,
    Precedence,
    Rule,
    Trait,
)

RULES = (
    Rule(
        "disk-full",
        patterns=(
            r"(?i)no space left on device|\WENOSPC\b|not enough space on the disk|disk quota exceeded",
        ),
        matches=("tar: cart.a: Cannot write: No space left on device",),
        ignores=("tar: cart.a: 3 GB of space left on device", "No space is needed before a colon"),
        category=Category.INFRA,
    ),
    Rule(
        "out-of-memory",
        patterns=(
            r"(?:JavaScript heap out of memory|java\.lang\.OutOfMemoryError|[Cc]annot allocate memory"
            r"|OOMKilled|std::bad_alloc)",
            r"^MemoryError\b",
            r"(?:(?:CUDA|runtime:|error:|fatal:) [Oo]ut of memory|Killed signal terminated program"
            r"|memory exhausted)",
        ),
        matches=(
            "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory",
            "MemoryError",
            "c++: fatal error: Killed signal terminated program cc1plus",
        ),
        ignores=(
            "MemoryErrors: 0",
            "c++: note: the signal handler of program cc1plus",
            "Checking out of memory-store branch",
        ),
        category=Category.INFRA,
    ),
    Rule(
        "killed",
        patterns=(r"^(?:\S+: line \d+: +\d+ Killed\b|Killed$)", r"signal: (?:killed|9, SIGKILL)"),
        matches=("./build.sh: line 4:  2210 Killed    make", "go build: signal: killed"),
        ignores=("go build: signal: ignored",),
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
            r"failed to lookup address information|nodename nor servname provided",
        ),
        matches=(
            "fatal: unable to access 'https://example.com/': Could not resolve host: example.com",
            "Error: getaddrinfo EAI_AGAIN example.com",
            "dns error: failed to lookup address information",
        ),
        ignores=("Trace: getaddrinfo took 3 ms for example.com", 'Could not resolve "./cart"'),
        category=Category.INFRA,
        weight=LIKELY,
        traits={Trait.NETWORK},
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
            r"(?i)dial tcp \S+ (?:connect|lookup)|network (?:failure|error|timeout)|could not connect to "
            r"|SSL error: |unexpected disconnect while",
        ),
        matches=(
            "curl: (56) Recv failure: Connection reset by peer",
            "npm error network read ECONNRESET",
            "Unable to download artifact(s): Request timeout: /artifacts",
            "net/http: TLS handshake timeout",
            "error: RPC failed; curl 92 HTTP/2 stream 5 was not closed cleanly",
            "curl: (52) Empty reply from server",
            "dial tcp 192.0.2.1:443: connect: cannot assign requested address",
            "network failure seems to have happened",
        ),
        ignores=("net/http: TLS handshake complete",),
        category=Category.INFRA,
        weight=LIKELY,
        traits={Trait.NETWORK},
    ),
    Rule(
        "service-error",
        patterns=(
            r"(?i)50[0234][ :(,-]*(?:internal server error|bad gateway|service (?:temporarily )?unavailable"
            r"|gateway time|server error)",
            r"(?i:returned error|status code|HTTP (?:error|response|status)|response code|with status"
            r"|error \(status):? (?:50[0234]|429)\b|HTTP (?:50[0234]|429)\b",
            r"\((?:ServiceUnavailable|InternalError|SlowDown|Throttling\w*)\) when calling",
        ),
        matches=(
            "HTTP/1.1 502 Bad Gateway",
            "curl: (22) The requested URL returned error: 503",
            "An error occurred (SlowDown) when calling the GetObject operation",
        ),
        ignores=("HTTP/1.1 302 Found Gateway",),
        category=Category.INFRA,
        weight=LIKELY,
        traits={Trait.NETWORK},
    ),
    Rule(
        "rate-limit",
        patterns=(
            r"(?i)rate limit (?:exceeded|reached)|(?:secondary|pull) rate limit|too ?many ?requests"
            r"|storage quota has been hit",
        ),
        matches=("toomanyrequests: You have reached your pull rate limit.",),
        ignores=("You have not reached your rate limit.",),
        category=Category.INFRA,
        weight=LIKELY,
        traits={Trait.NETWORK},
    ),
    Rule(
        "certificate",
        patterns=(
            r"(?i)no (?:alternative )?certificate subject|certificate (?:has expired|verify failed"
            r"|signed by unknown)|SSL certificate problem|PKIX path \w+ failed",
        ),
        matches=("curl: (60) SSL certificate problem: certificate has expired",),
        ignores=("curl: SSL certificate verified: certificate has not expired",),
        category=Category.INFRA,
        weight=LIKELY,
        traits={Trait.NETWORK},
    ),
    Rule(
        "machine",
        patterns=(
            r"(?:Cannot connect to the Docker daemon|Failed to initialize container"
            r"|pod failed to come online|No CUDA GPUs are|uncorrectable ECC|communicate with the NVIDIA)",
            r"(?:Could not get lock /var/lib|Hash Sum mismatch|Failed to download (?:action|archive)"
            r"|Timeout waiting for emulator|container \S+ is unhealthy)",
            r"^ERROR: Job failed: (?:failed to pull image|prepare environment)",
        ),
        matches=(
            "Cannot connect to the Docker daemon at unix:///var/run/docker.sock.",
            "dependency failed to start: container shop-db-1 is unhealthy",
            "E: Could not get lock /var/lib/dpkg/lock-frontend.",
            'ERROR: Job failed: failed to pull image "cart:9" with specified policies',
        ),
        ignores=(
            "Connected to the Docker daemon at unix:///var/run/docker.sock.",
            "Connected to the Docker daemon",
        ),
        category=Category.INFRA,
        weight=LIKELY,
    ),
    Rule(
        "command-timeout",
        patterns=(
            r"^(?:Error: )?(?:Timeout of \d+ms hit|Command (?:timed out|took >)|timeout: sending signal"
            r"|Timeout \(\d+ minutes\) reached)",
            r'^The command ".*" exited with 124\.',
        ),
        matches=(
            "Timeout of 600000ms hit",
            'The command "timeout 30m make" exited with 124.',
        ),
        ignores=("Timeout of 600000ms set", "Timeout is 10 minutes"),
        category=Category.TIMEOUT,
        weight=LIKELY,
        generic=True,
        precedence=Precedence.NOISE,
        traits={Trait.FAILS_TEST_RUN},
    ),
    Rule(
        "system-packages",
        patterns=(
            r"^E: (?:Unable to (?:locate|correct)|Package '.*' has no|Version '.*' for|Failed to fetch"
            r"|The repository|Unmet dep|Couldn't find)",
            r"^(?:ERROR: unable to select packages|Error: (?:Unable to find a match|No available formula)"
            r"|error: target not found|dpkg: error processing)",
            r"^(?:No match for argument: |(?:Problem(?: \d+)?:|-) .*nothing provides "
            r"|(?:Error: )?No formulae or casks found)",
        ),
        matches=(
            "E: Unable to locate package libcart-dev",
            "Error: Unable to find a match: cart-devel",
            "No match for argument: cart-devel",
            "- nothing provides libcart needed by shop-1.0",
        ),
        ignores=("W: Unable to locate package libcart-dev",),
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
