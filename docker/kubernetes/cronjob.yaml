# One job on a schedule, with no workers and no broker. It needs what deployment.yaml names.
# A pod that fails or is evicted is run again, and goes on from the last commit.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: import-people
spec:
  schedule: "30 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3
      podFailurePolicy:
        rules:
          # A wrong definition, or a file that was loaded before: another try would end the same way.
          - action: FailJob
            onExitCodes: {operator: In, values: [2, 3]}
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 60
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            fsGroup: 10001
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: run
              image: tranche:0.1.0
              args: [run, import-people, file=/data/people.csv, --log=json, --json]
              envFrom:
                - secretRef: {name: tranche}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: jobs, mountPath: /etc/tranche/jobs}
                - {name: data, mountPath: /data}
          volumes:
            - {name: jobs, configMap: {name: tranche-jobs}}
            - {name: data, persistentVolumeClaim: {claimName: tranche-data}}
