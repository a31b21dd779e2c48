from random import Random
from string import ascii_letters, ascii_uppercase, digits

import pytest

from whyred.logs.redaction import redact

HEX = "0123456789abcdef"


def made_up(length, alphabet=ascii_letters + digits, seed=0):
    return "".join(Random(seed).choices(alphabet, k=length))


TOKENS = {
    "azure-devops": made_up(52) + "JQQJ99" + made_up(18) + "AZDO" + made_up(4),
    "azure-entra": "abc8Q~" + made_up(34),
    "azure-storage": made_up(76) + "+ASt" + made_up(6) + "==",
    "terraform": made_up(14) + ".atlasv1." + made_up(67),
    "atlassian": "ATATT3" + made_up(170) + "=" + made_up(8, HEX.upper()),
    "databricks": "dapi" + made_up(32, HEX) + "-2",
    "sentry-organisation": "sntrys_" + made_up(120) + "=_" + made_up(43),
    "sentry-user": "sntryu_" + made_up(64, HEX),
    "pulumi": "pul-" + made_up(40, HEX),
    "age": "AGE-SECRET-" + "KEY-1" + made_up(58, ascii_uppercase + digits),
    "doppler": "dp.st.prd." + made_up(43),
    "grafana": "glsa_" + made_up(32) + "_" + made_up(8, HEX),
    "tailscale": "tskey-auth-" + made_up(12) + "-" + made_up(32),
    "nuget": "oy2" + made_up(43, HEX),
    "unknown-vendor": "acme_live_" + made_up(40),
    "private-key-in-base64": "LS0tLS1CRUdJTiBSU0Eg" + "UFJJVkFURSBLRVktLS0tLQ" + made_up(80),
}


@pytest.mark.parametrize("vendor", TOKENS)
def test_a_token_is_known_by_its_form(vendor):
    assert redact(f"rejected {TOKENS[vendor]}, stopping") == "rejected [redacted], stopping"


@pytest.mark.parametrize(
    "line",
    [
        "RELEASE_KEY=<>",
        "SECRET_KEY_BASE: <>",
        "NPM_TOKEN_PROD=<>",
        "GH_PAT=<>",
        "-Psigning.key=<>",
        "client-key-data: <>",
        '{"webhookKey": "<>"}',
        '{\\"apiKey\\":\\"<>\\"}',
        '{"auths": {"registry.example": {"auth": "<>"}}}',
        '{"name": "DB_PASSWORD", "value": "<>"}',
        "{'token': b'<>'}",
        "os.environ['STRIPE_KEY'] = '<>'",
        ':secret_key => "<>"',
        "[('X-Api-Key', '<>')]",
        'client.setPassword("<>")',
        "Ocp-Apim-Subscription-Key: <>",
        "Server=db;Uid=shop;Pwd=<>;Encrypt=true",
        "Endpoint=sb://bus.example/;SharedAccessKey=<>",
        "<passphrase><></passphrase>",
        '<Password type="plain"><></Password>',
        "&lt;password&gt;<>&lt;/password&gt;",
        '<add key="ClearTextPassword" value="<>" />',
        "GET /maps?zoom=3&key=<>&size=2",
        "['helm', 'push', '--token', '<>', '.']",
        "['docker', 'login', '-u', 'ci', '-p', '<>']",
        "podman login -u ci -p <> registry.example",
        "az login --service-principal -u app -p=<>",
        "sshpass -p '<>' ssh deploy@host",
        "mysql -h db -u root -p<> shop",
        "redis-cli -h cache -a <> ping",
        "keytool -list -storepass <>",
        "openssl pkcs12 -in a.p12 -passin pass:<>",
        "dotnet nuget push a.nupkg -k <>",
        "+ echo <> | docker login -u ci --password-stdin",
        "aws configure set aws_secret_access_key <>",
        "ENV MAILER_KEY <>",
        "machine example.com login ci password <>",
        "amqp://guest:<>@queue:5672/",
    ],
)
@pytest.mark.parametrize("alphabet", [ascii_letters + digits, HEX], ids=["mixed", "hex"])
def test_a_secret_is_known_by_its_label_or_place(line, alphabet):
    for seed in range(20):
        assert redact(line.replace("<>", made_up(32, alphabet, seed))) == line.replace("<>", "[redacted]")


@pytest.mark.parametrize("line", ["UPLOADER=<>", "key: <>", "sonar.login=<>", "auth=('ci', '<>')"])
def test_under_a_weak_label_a_secret_goes_and_a_hash_stays(line):
    assert redact(line.replace("<>", made_up(32))) == line.replace("<>", "[redacted]")
    assert "[redacted]" not in redact(line.replace("<>", made_up(32, HEX)))


@pytest.mark.parametrize(
    ("line", "password"),
    [
        ("mysql://shop:<>@db/shop", "k3/Vq+9z/w=="),
        ("mongodb://ann.lee:<>@db/shop", f"12/{made_up(24)}"),
        ("redis://:<>@cache:6379", "p@ss!word"),
        ('password = "<>"', "two words; 1 sign"),
        ("<password><></password>", "swordfish"),
        ("['--password', '<>']", "swordfish"),
        ("docker login -u ci -p <>", "swordfish"),
    ],
)
def test_a_password_need_not_look_random(line, password):
    assert redact(line.replace("<>", password)) == line.replace("<>", "[redacted]")


@pytest.mark.parametrize(
    "line",
    [
        f"CACHE_KEY={made_up(40, HEX)}",
        f"Cache not found for input keys: Linux-pip-{made_up(64, HEX)}",
        f"Cache restored from key: Linux-pip-{made_up(40, HEX)}",
        f"cache-primary-key: node-{made_up(64, HEX)}",
        f"GPG_KEY_ID={made_up(40, HEX.upper())}",
        f"TOKENIZER_SHA256={made_up(64, HEX)}",
        f"gpg: key {made_up(16, HEX.upper())}: public key imported",
        f"pulling docker://alpine:3.21@sha256:{made_up(64, HEX)}",
        f"integrity sha512-{made_up(86)}==",
        f"linking build_{made_up(40, HEX)}",
        f"FAILED tests/test_keys.py::test_rotate_key[{made_up(32, HEX)}] - KeyError",
        "test_refresh_token: AssertionError2",
        "--- FAIL: TestApiKey/expired_v2_header_is_refused (0.00s)",
        "auth::tests::refresh_token::rejects_sha256_digests ... FAILED",
        "should_rejectHttp2RequestsWhenTheBodyIsLargerThan64Kb FAILED",
        "SSH_KEY_PATH=/home/runner/.ssh/id_ed25519",
        "sort_key=operator.attrgetter2",
        "docker run -p 5432:5432 mysql:8 && mkdir -p build/login",
        "docker login -u ci -p $REGISTRY_PASSWORD",
        "pytest tests/login -p no:cacheprovider",
        "mysql -u root --port=3306 -p",
        "http://localhost:8080/users/ann@example.com",
        "webpack://shop:./node_modules/@shop/cart",
        '<testcase name="asks for password:" time="0.1"/>',
        "Vec<Token>::with_capacity2(4)",
        "Authorization token expired",
    ],
)
def test_hashes_test_names_and_code_stay(line):
    assert redact(line) == line
