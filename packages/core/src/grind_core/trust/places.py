"""Where credentials are usually kept, and which files run code when the user next logs in."""

import re

PROJECT_SETTINGS = (".grind", ".mcp.json", ".claude/settings.json", ".claude/settings.local.json")
HOME_CREDENTIALS = [
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".oci",
    ".netrc",
    ".git-credentials",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".my.cnf",
    ".s3cfg",
    ".boto",
    ".vault-token",
    ".terraform.d/credentials.tfrc.json",
    ".password-store",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".gem/credentials",
    ".m2/settings.xml",
    ".Xauthority",
    ".gradle/gradle.properties",
    ".cache/huggingface/token",
    ".claude/.credentials.json",
    ".claude.json",
    ".codex/auth.json",
    ".local/share/keyrings",
    ".local/share/kwalletd",
    ".local/share/python_keyring",
    ".bash_history",
    ".zsh_history",
    ".mozilla",
    ".thunderbird",
    "Library/Keychains",
    "Library/Cookies",
] + [f"Library/Application Support/{name}" for name in ("Google/Chrome", "Firefox")]
CONFIG_CREDENTIALS = [
    "gcloud",
    "gh",
    "glab-cli",
    "hub",
    "op",
    "rclone",
    "doctl",
    "sops",
    "git/credentials",
    "github-copilot",
    "containers/auth.json",
    "google-chrome",
    "chromium",
    "BraveSoftware",
]
# Settings that commands need, and that count as credentials only if an index's address holds one.
HOME_INDEXES = [".pip/pip.conf", ".condarc", ".gemrc", ".bundle/config"]
CONFIG_INDEXES = ["pip/pip.conf", "uv/uv.toml"]
CREDENTIAL_VARIABLES = [
    "AWS_SHARED_CREDENTIALS_FILE",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "CLOUDSDK_CONFIG",
    "AZURE_CONFIG_DIR",
    "KUBECONFIG",
    "GNUPGHOME",
    "NETRC",
    "GH_CONFIG_DIR",
    "DOCKER_CONFIG",
    "PASSWORD_STORE_DIR",
    "XAUTHORITY",
]
SYSTEM_CREDENTIALS = [
    "/etc/shadow",
    "/etc/gshadow",
    "/etc/ssl/private",
    "/run/secrets",
    "/run/user",
]
_KEY_FILE = re.compile(
    r"id_(rsa|dsa|ecdsa|ed25519)(_sk)?|ssh_host_\w+_key|\.netrc|\.git-credentials|\.pypirc|\.pgpass"
    r"|\.ssh|\.aws|\.gnupg",
    re.IGNORECASE,
)
_ENV_FILE = re.compile(
    r"\.env(rc)?|\.env\.(?!(.*\.)?(example|sample|template|dist)$).*", re.I | re.S
)
SECRET_INITIALS = (".", "id_", "ssh_")  # how every name of those two kinds starts
HOME_START_UP = [
    ".profile",
    ".bashrc",
    ".bash_profile",
    ".bash_login",
    ".bash_logout",
    ".bash_aliases",
    ".bashrc.d",
    ".zshrc",
    ".zshenv",
    ".zprofile",
    ".zlogin",
    ".zlogout",
    ".kshrc",
    ".cshrc",
    ".tcshrc",
    ".xprofile",
    ".xinitrc",
    ".gitconfig",
    ".local/bin",
    "Library/LaunchAgents",
]
CONFIG_START_UP = ["fish", "zsh", "nushell", "git", "autostart", "systemd", "environment.d"]


def is_key_file(name: str) -> bool:
    return bool(_KEY_FILE.fullmatch(name))


def is_env_file(name: str) -> bool:
    return bool(_ENV_FILE.fullmatch(name))
