apiVersion: apps/v1
kind: Deployment
metadata: {name: chunkline-worker}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: chunkline, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: chunkline, app.kubernetes.io/component: worker}
    spec:
      # Otherwise the broker's Service adds CHUNKLINE_BROKER_PORT and others, and each node warns of them.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: worker
          image: chunkline
          command: [chunkline-worker]
          env:
            - {name: CHUNKLINE_BROKER, value: "tcp://chunkline-broker:5570"}
            - {name: CHUNKLINE_METRICS, value: "*:9464"}
            # With no CPU limit, the default is every CPU of the machine.
            - {name: CHUNKLINE_THREADS, value: "2"}
            - {name: CHUNKLINE_MEMORY_MB, value: "128"}
            - name: CHUNKLINE_SECRET
              valueFrom: {secretKeyRef: {name: chunkline, key: CHUNKLINE_SECRET}}
            - name: CHUNKLINE_MONGO_URI
              valueFrom: {secretKeyRef: {name: chunkline, key: CHUNKLINE_MONGO_URI}}
          ports:
            - {name: metrics, containerPort: 9464}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5, failureThreshold: 6}
          # The limit leaves room for the largest items, which are admitted past CHUNKLINE_MEMORY_MB.
          resources:
            requests: {cpu: "1", memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
