# One instance of the job in the ConfigMap `ledger-stats`. Creating the Job again resumes it, or finds it done.
apiVersion: batch/v1
kind: Job
metadata: {name: ledger-stats-2024-03}
spec:
  # Exit codes 1 (failed) and 5 (another reader has it) are retried.
  backoffLimit: 10
  podFailurePolicy:
    rules:
      # An evicted reader exits with 3 too, and is replaced.
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
      # 2: a retry gives the same. 3: stopped or paused on purpose.
      - {action: FailJob, onExitCodes: {operator: In, values: [2, 3]}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: chunkline, app.kubernetes.io/component: reader}
    spec:
      restartPolicy: Never
      # Otherwise the broker's Service adds CHUNKLINE_BROKER_PORT and others, and each node warns of them.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: reader
          image: chunkline
          # No policy can count an exit code as success, so the shell turns 4 (completed already) into 0.
          command: [/bin/sh, -c]
          args:
            - |
              chunkline-reader &
              trap 'kill -TERM $!' TERM INT
              while wait $!; code=$?; kill -0 $! 2>/dev/null; do :; done
              [ $code -eq 4 ] || exit $code
          env:
            - {name: CHUNKLINE_JOB, value: /jobs/ledger-stats.yaml}
            - {name: CHUNKLINE_PARAM_FROM, value: "2024-03-01"}
            - {name: CHUNKLINE_PARAM_TO, value: "2024-04-01"}
            - {name: CHUNKLINE_BROKER, value: "tcp://chunkline-broker:5570"}
            - {name: CHUNKLINE_METRICS, value: "*:9464"}
            - {name: CHUNKLINE_MEMORY_MB, value: "128"}
            - name: CHUNKLINE_SECRET
              valueFrom: {secretKeyRef: {name: chunkline, key: CHUNKLINE_SECRET}}
            - name: CHUNKLINE_MONGO_URI
              valueFrom: {secretKeyRef: {name: chunkline, key: CHUNKLINE_MONGO_URI}}
          ports:
            - {name: metrics, containerPort: 9464}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5, failureThreshold: 6}
          resources:
            requests: {cpu: 500m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: jobs, mountPath: /jobs, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: jobs, configMap: {name: ledger-stats}}
        - {name: scratch, emptyDir: {}}
