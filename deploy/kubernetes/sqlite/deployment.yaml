apiVersion: apps/v1
kind: Deployment
metadata:
  name: order-proxy
spec:
  # One process at a time serves a SQLite ledger.
  replicas: 1
  strategy:
    type: Recreate
  template:
    spec:
      containers:
        - name: order-proxy
          env:
            - {name: RUNTIME_DIRECTORY, value: /run/order-proxy}
          volumeMounts:
            - {name: ledger, mountPath: /var/lib/order-proxy}
            - {name: mark, mountPath: /run/order-proxy}
      volumes:
        # It outlives a crash of the container, and shows that the ledger has not gone back in time.
        - name: mark
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        - name: ledger
          persistentVolumeClaim:
            claimName: order-proxy-ledger
