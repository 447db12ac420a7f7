# For `toolseal serve authz --proxy envoy`. Run `envoy -c envoy.yaml`.
static_resources:
  listeners:
    - address:
        socket_address: { address: 127.0.0.1, port_value: 8080 }
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: api
                # Add no upgrade_configs. Without them Envoy drops an offer of h2c, and refuses other upgrades.
                route_config:
                  virtual_hosts:
                    - name: api
                      domains: ["*"]
                      routes:
                        - match: { prefix: / }
                          route: { cluster: api }
                http_filters:
                  - name: envoy.filters.http.ext_authz
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                      transport_api_version: V3
                      failure_mode_allow: false
                      status_on_error: { code: ServiceUnavailable }
                      with_request_body: { max_request_bytes: 1048576, allow_partial_message: false }
                      # The gateway must see every header that the API will see, and a repeated one as repeated.
                      encode_raw_headers: true
                      allowed_headers:
                        patterns:
                          - safe_regex: { regex: ".*" }
                      http_service:
                        server_uri: { uri: "http://127.0.0.1:9180", cluster: toolseal, timeout: 10s }
                        # True only while with_request_body is set. The gateway takes no other prefix.
                        path_prefix: /.toolseal-body/forwarded
                        authorization_response:
                          allowed_upstream_headers:
                            patterns: [{ exact: toolseal-caller }, { exact: toolseal-receipt }]
                          allowed_client_headers_on_success:
                            patterns: [{ exact: toolseal-receipt }]
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

  clusters:
    - name: api
      load_assignment:
        cluster_name: api
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: { address: 127.0.0.1, port_value: 3000 }
    - name: toolseal
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config: { http_protocol_options: {} }
          # Below the gateway's 125 s, so that Envoy never sends on a connection that is closing.
          common_http_protocol_options: { idle_timeout: 60s }
      load_assignment:
        cluster_name: toolseal
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: { address: 127.0.0.1, port_value: 9180 }
