# Workers. They need:
#   a Secret "tranche" with TRANCHE_DB, TRANCHE_BROKERS and TRANCHE_HTTP_TOKEN
#   a ConfigMap "tranche-jobs" with the job files
#   a ReadWriteMany claim "tranche-data" for the files that jobs read and write
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tranche
spec:
  replicas: 2
  strategy:
    type: Recreate # the repository is upgraded only once the earlier version's workers are gone
  selector:
    matchLabels: {app: tranche}
  template:
    metadata:
      labels: {app: tranche}
    spec:
      # On SIGTERM a worker commits the chunk in hand and hands its work over.
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: tranche:0.1.0
          args: [worker, --slots=2, --http=0.0.0.0:8080, --log=json, --retention=30d]
          env:
            - {name: TRANCHE_HTTP_HOSTS, value: "tranche,tranche.*.svc,tranche.*.svc.cluster.local"}
          envFrom:
            - secretRef: {name: tranche}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: jobs, mountPath: /etc/tranche/jobs}
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: jobs, configMap: {name: tranche-jobs}}
        - {name: data, persistentVolumeClaim: {claimName: tranche-data}}
        - {name: tmp, emptyDir: {}}
