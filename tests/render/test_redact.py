import string

import pytest
from hypothesis import given
from hypothesis import strategies as st
from render.samples import random_looking

from firstfault.redact import MASK, redact_text

TOKEN = random_looking(40)
HEX = random_looking(40, "0123456789abcdef")
UPPER = random_looking(16, string.ascii_uppercase + string.digits)

# Each template's `{}` is the secret, and nothing else in it may change.
SECRETS = [
    ("fatal: unable to access 'https://ci:{}@example.com/a.git/'", "p@ss-w0rd"),
    ("postgres://app:{}@db:5432/app", "letmein"),
    ("redis://:{}@cache", "letmein"),
    ("https://{}@example.com/a.git", TOKEN),
    ("https://example.com/f?sv=2020&sig={}&sp=r", TOKEN + "%3D"),
    ("https://example.com/f?X-Amz-Signature={}", HEX),
    ("https://example.com/f?access_token={}&page=2", TOKEN),
    ("https://hooks.slack.com/services/{}", f"T01/B02/{TOKEN}"),
    ("> Authorization: Bearer {}", TOKEN),
    ("headers={{'Authorization': 'Basic {}'}}", "dTpwdw=="),
    ("Authorization: {}", TOKEN),
    ("PRIVATE-TOKEN: {}", TOKEN),
    ("X-Api-Key: {}", TOKEN),
    ("Set-Cookie: {}", f"session={TOKEN}; Path=/"),
    ("export WANDB_API_KEY={}", HEX),
    ("DEPLOY_TOKEN={} make", "abcdefgh"),
    ("AWS_SECRET_ACCESS_KEY={}", TOKEN + "/+x"),
    ("PGPASSWORD={} psql", "letmein"),
    ("DB_PASS={}", "1234"),
    ("STRIPE_KEY={}", TOKEN),
    ("Server=db;Password={};Timeout=3", "a,b$c"),
    ("connect(user='me', password='{}')", "two words"),
    ("Config(password={}, port=1)", "letmein"),
    ('{{"client_secret": "{}", "n": 1}}', TOKEN),
    ('{{\\"token\\": \\"{}\\"}}', TOKEN),
    ("  password: {}", "letmein"),
    ("//registry.example.com/:_authToken={}", TOKEN),
    ("tool --password {} --verbose", "letmein"),
    ("tool --api-key={}", TOKEN),
    ("tool --token={}", "opensesame"),
    ("Command '['mysql', '--password', '{}', '-v']' returned non-zero exit status 1.", "letmein"),
    ('["tool","--token","{}"]', "opensesame"),
    ("https://example.com/f?token={}&page=2", "sesame"),
    ("Client(api_key='{}')", "opensesame"),
    ("failed with access_token={} again", "opensesame"),
    ("curl -sS -u me:{} example.com", "letmein"),
    ("docker login -u me -p {} example.com", "letmein"),
    *(("saw {} here", prefix + TOKEN) for prefix in ("ghp_", "ghs_", "github_pat_", "glpat-", "hf_", "sk-")),
    *(
        ("saw {} here", prefix + TOKEN)
        for prefix in ("sk-ant-", "xoxb-", "npm_", "AIza", "pypi-Ag", "sk_live_")
    ),
    ("saw {} here", "AKIA" + UPPER),
    ("saw {} here", f"eyJ{TOKEN}.eyJ{TOKEN}.{TOKEN}"),
]

ORDINARY = [
    "tokens=512 max_tokens=4096 tokens_per_sec=1234.5 loss_per_token=0.00012345",
    "KeyError: 'key'",
    "KeyError: 'token'",
    "KeyError: 'password'",
    "eos_token='<|endoftext|>' pad_token_id=50256 bos_token=startoftext1",
    "hub_token=None, use_auth_token=True, push_to_hub_token=<PUSH_TO_HUB_TOKEN>",
    "SyntaxError: Unexpected token: identifier1",
    'Missing key(s) in state_dict: "encoder.layer.0.attention.self.key.weight"',
    "sorted(rows, key=operator.itemgetter1) cache_key=linux-py311-0123456789abcdef",
    "connect(password=password, token=self.token2, secret=os.environ['S'])",
    "def login(password: str, token: Optional[str] = None):",
    "Access denied for user 'app'@'db' (using password: YES)",
    "ValueError: invalid password: too short",
    "password: must not be empty",
    "if password == expected:",
    "vault::Secret::open(Token::Kind)",
    "GITHUB_TOKEN: *** PASSWORD=${DB_PASSWORD} SECRET=$VALUE",
    "PWD=/home/ci/app OLDPWD=/home/ci first_pass=True",
    "GOOGLE_APPLICATION_CREDENTIALS=/etc/keys/app1.json",
    "ssh://git@example.com:22/a.git https://example.com:8080/a@b",
    "docker://ubuntu:22.04@sha256:" + HEX,
    "commit " + HEX,
    "task-runner-with-a-very-long-name-0123456789 hf_hub_download scikit-learn",
    "expected a line -----BEGIN " + "PRIVATE KEY----- in the file",
    "tests/test_auth.py::test_token_refresh1 FAILED",
    "tests/auth:test_login_with_2fa failed",
    "error: argument --password is required",
    "usage: train.py [--hub-token HUB_TOKEN] [--password PASSWORD]",
    "Client(api_key=my_api_key, access_token=self.token, private_key=/etc/keys/app.pem)",
    "parser.add_argument('--password', required=True)",
    "['tool', '--password', '--verbose'] ['password', 'username']",
    "tries left to enter a password: 3",
    "secret.py:12: error",
    "src/vault/secret:12:3: error",
]


@pytest.mark.parametrize(("template", "secret"), SECRETS, ids=[template for template, _ in SECRETS])
@pytest.mark.parametrize("padding", ["", "é " * 300 + "\n"], ids=["short", "long"])
def test_only_the_secret_is_masked(template, secret, padding):
    masked = redact_text(padding + template.format(secret))
    assert masked == padding + template.format(MASK)
    assert redact_text(masked) == masked


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_left_alone(text):
    assert redact_text(text) == text


@pytest.mark.parametrize("kept", [slice(None), slice(0, 2), slice(2, None)], ids=["whole", "start", "end"])
def test_private_key_is_masked_line_by_line(kept):
    name = "RSA " + "PRIVATE KEY"
    lines = [
        f"-----BEGIN {name}-----",
        random_looking(64),
        random_looking(64),
        "QQ==",
        f"-----END {name}-----",
    ][kept]
    assert redact_text("\n".join(lines)).split("\n") == [line if name in line else MASK for line in lines]


PIECES = [
    "password",
    "token",
    "A_KEY",
    "=",
    ": ",
    " ",
    "\n",
    "'",
    '"',
    "://",
    "@",
    "&",
    "--",
    "cookie",
    TOKEN,
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_masking_keeps_the_lines(text):
    assert redact_text(text).count("\n") == text.count("\n")
