from_debian nginx nginx-light
from_debian caddy caddy
from_debian redis-server redis-server
from_conda traefik traefik
from_npm express express@5 express4@npm:express@4
