from_conda etcd etcd
from_conda kube-apiserver kubernetes-server
from_conda kubectl kubernetes-client
from_debian openssl openssl
