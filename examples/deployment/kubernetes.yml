# Three nodes behind one address, for Kubernetes 1.30 or later. They lease their workers from the
# pool of kubernetes-pool.yml, so the pods need no stable names, no volume and no other server.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: snowmint
spec:
  replicas: 3
  selector:
    matchLabels: { app.kubernetes.io/name: snowmint }
  template:
    metadata:
      labels: { app.kubernetes.io/name: snowmint }
    spec:
      serviceAccountName: snowmint
      # The variables for the service below would begin with SNOWMINT_, as the node's options do.
      enableServiceLinks: false
      # For the delay below, 10 seconds of open requests, and 5 to release the lease.
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: snowmint }
      containers:
        - name: snowmint
          # Replace this with the name under which you pushed the image.
          image: registry.example/snowmint:1
          # A node that starts while the store is down then waits for it, and does not exit.
          args: [serve, --lazy]
          env:
            - name: SNOWMINT_LEASER
              value: kubernetes://snowmint-pool
            - { name: SNOWMINT_GRPC_LISTEN, value: "0.0.0.0:50051" }
            - { name: SNOWMINT_LOG_FORMAT, value: json }
            # After SIGTERM the node goes on serving until every proxy has learnt that it is leaving.
            - { name: SNOWMINT_SHUTDOWN_DELAY_MS, value: "5000" }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: grpc, containerPort: 50051 }
          # A node without a lease gets no requests.
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
          # It is not restarted for that, since a restart cannot bring the store back.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
          resources:
            requests: { cpu: 100m, memory: 32Mi }
            limits: { memory: 512Mi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: snowmint
---
apiVersion: v1
kind: Service
metadata:
  name: snowmint
spec:
  selector: { app.kubernetes.io/name: snowmint }
  ports:
    - { name: http, port: 80, targetPort: http }
    - { name: grpc, port: 50051, targetPort: grpc, appProtocol: kubernetes.io/h2c }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: snowmint
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: snowmint }
