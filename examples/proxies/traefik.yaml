# For `toolseal serve authz --proxy traefik`. Run `traefik --configFile=traefik.yaml` in this folder.
global:
  checkNewVersion: false
  sendAnonymousUsage: false

entryPoints:
  web:
    address: 127.0.0.1:8080
    http:
      # The gateway then sees an odd path as it was sent, and denies it.
      sanitizePath: false

providers:
  file:
    filename: traefik-routes.yaml
