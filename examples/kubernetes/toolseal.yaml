# Lets kubectl work on the applications of one namespace. Save the cluster's description first:
#   kubectl get --raw /openapi/v2 > kubernetes.json
spec: kubernetes.json
base_url: ${API_URL} # if the cluster has an authority of its own, name its certificate in NODE_EXTRA_CA_CERTS
auth: { type: bearer, token: "${API_TOKEN}" }

rules:
  # Only discovery and these kinds are served: no secrets, no RBAC, nothing across namespaces, no exec.
  # A workload can still mount its namespace's secrets, so leave out the writes if that matters.
  - match: { paths: [/api, /apis, /openid, /.well-known] }
    except:
      names:
        - "get*"
        - readCoreV1Namespace
        - "*NamespacedDeployment"
        - "*NamespacedDeploymentScale"
        - "*NamespacedReplicaSet"
        - "*NamespacedPod"
        - "*NamespacedPodLog"
        - "*NamespacedService"
        - "*NamespacedConfigMap"
        - "list*NamespacedEvent"
    set: { publish: false }

  - match: { names: ["*Namespaced*"] }
    require:
      properties:
        namespace: { const: shop }
  - match: { names: [readCoreV1Namespace] }
    require:
      properties:
        name: { const: shop }
