# Agents for `brine run --agents 3`. This manifest has not been run on a cluster.
# It needs the image of the Dockerfile beside it, and a secret:
#   kubectl create secret generic brine-nats --from-literal=url=nats://HOST:4222 --from-literal=token=TOKEN
apiVersion: apps/v1
kind: Deployment
metadata:
  name: brine-agent
spec:
  replicas: 3
  selector:
    matchLabels: {app: brine-agent}
  template:
    metadata:
      labels: {app: brine-agent}
      annotations:
        # An agent that is moved makes its run inconclusive.
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: brine-agent}
      containers:
        - name: agent
          image: brine
          imagePullPolicy: IfNotPresent
          args: [agent, --nats, $(NATS_URL)]
          env:
            - name: NATS_URL
              valueFrom:
                secretKeyRef: {name: brine-nats, key: url}
            - name: BRINE_NATS_TOKEN
              valueFrom:
                secretKeyRef: {name: brine-nats, key: token}
          # There is no CPU limit, since throttling would show as stalls.
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /cache}
      volumes:
        - {name: cache, emptyDir: {}}
