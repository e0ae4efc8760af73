# The image must have polymut, and your code in /work with its dependencies installed.
# Once the job has ended, on a pod with the same volume:
#   polymut merge /reports/shard-*/report.json -o /reports/report.json
apiVersion: batch/v1
kind: Job
metadata:
  name: polymut
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 2 # a pod that is started again goes on from its stored verdicts
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: polymut
          image: YOUR_IMAGE
          workingDir: /work
          # The 4 is the number of completions, which Kubernetes does not tell a pod.
          command: [sh, -c, 'exec polymut run --shard auto/4 --out "/reports/shard-$JOB_COMPLETION_INDEX"']
          resources:
            limits: { cpu: "4", memory: 16Gi }
          volumeMounts:
            - { name: reports, mountPath: /reports }
      volumes:
        - name: reports
          persistentVolumeClaim:
            claimName: polymut-reports # ReadWriteMany
