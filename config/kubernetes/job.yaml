# The Job of each run. Fleet sets its name, a label, the first container's command, and that it runs once.
# After a change, run `fleet trust`.
apiVersion: batch/v1
kind: Job
spec:
  # The time limit of one run, in seconds.
  activeDeadlineSeconds: 7200
  template:
    spec:
      # An agent has no business with the cluster.
      automountServiceAccountToken: false
      # The pod's own first process then reaps what an agent leaves behind.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: run
          # Build it from the Containerfile beside this file, and push it where the cluster can pull it.
          image: registry.example.com/fleet-runner:latest
          # Fleet sends no key. Make one with: kubectl create secret generic fleet-model-keys --from-env-file=FILE
          envFrom:
            - secretRef: {name: fleet-model-keys}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
