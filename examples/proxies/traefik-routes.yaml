# The dynamic configuration that traefik.yaml loads.
http:
  routers:
    api:
      rule: PathPrefix(`/`)
      middlewares: [toolseal-prepare, toolseal]
      service: api

  middlewares:
    toolseal-prepare:
      headers:
        customRequestHeaders:
          # After an upgrade, further requests would pass unseen.
          Upgrade: ""
          HTTP2-Settings: ""
          # A client could name a header here, and have it dropped after the decision.
          Connection: ""

    toolseal:
      forwardAuth:
        # The path is true only while forwardBody is on.
        address: http://127.0.0.1:9180/.toolseal-body/forwarded
        trustForwardHeader: false
        forwardBody: true
        # Above the gateway's limit, whose refusal explains itself. Traefik's is a bare 401.
        maxBodySize: 2097152
        maxResponseBodySize: 16777216
        # Each is replaced by the gateway's value, or removed where it sends none.
        authResponseHeaders: [Toolseal-Caller, Toolseal-Receipt, Toolseal-Token, Toolseal-Approval]

  services:
    api:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
