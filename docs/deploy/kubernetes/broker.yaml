apiVersion: apps/v1
kind: Deployment
metadata: {name: chunkline-broker}
spec:
  # All nodes must meet at one broker. It keeps nothing, so a job only waits while it is replaced.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: chunkline, app.kubernetes.io/component: broker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: chunkline, app.kubernetes.io/component: broker}
    spec:
      # Otherwise the broker's Service adds CHUNKLINE_BROKER_PORT and others, and each node warns of them.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: broker
          image: chunkline
          command: [chunkline-broker]
          env:
            - {name: CHUNKLINE_BROKER, value: "tcp://*:5570"}
            - {name: CHUNKLINE_METRICS, value: "*:9464"}
            - name: CHUNKLINE_SECRET
              valueFrom: {secretKeyRef: {name: chunkline, key: CHUNKLINE_SECRET}}
          ports:
            - {name: chunks, containerPort: 5570}
            - {name: metrics, containerPort: 9464}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, periodSeconds: 2, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5, failureThreshold: 6}
          resources:
            requests: {cpu: 250m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: Service
metadata: {name: chunkline-broker}
spec:
  selector: {app.kubernetes.io/name: chunkline, app.kubernetes.io/component: broker}
  ports:
    - {name: chunks, port: 5570, targetPort: chunks}
