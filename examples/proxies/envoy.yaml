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
                      with_request_body: { max_request_bytes: 1048576, allow_partial_message: false }
                      # The gateway must see every header that the API will see.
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
      load_assignment:
        cluster_name: toolseal
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: { address: 127.0.0.1, port_value: 9180 }
