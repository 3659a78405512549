# A pool in the cluster itself, for the leaser kubernetes://snowmint-pool. Its records have a
# namespace of their own, since deleting a namespace deletes all that is in it. Never delete this one.
apiVersion: v1
kind: Namespace
metadata:
  name: snowmint-pool
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: snowmint
  namespace: snowmint-pool
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: snowmint
  namespace: snowmint-pool
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: snowmint }
subjects:
  # List the service account of each pod that mints, with the namespace that the pod runs in.
  - { kind: ServiceAccount, name: snowmint, namespace: default }
