from_debian openssl openssl
from_conda cosign cosign
