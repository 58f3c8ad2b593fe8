apiVersion: apps/v1
kind: Deployment
metadata:
  name: order-proxy
spec:
  template:
    spec:
      # Above --drain (55s) and any preStop pause: a call that is not heard out ends in a blind DELETE.
      terminationGracePeriodSeconds: 75
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: order-proxy
          image: order-proxy
          args: [serve]
          envFrom:
            - configMapRef:
                name: order-proxy
          env:
            - name: ORDER_PROXY_SEAL_KEY
              valueFrom:
                secretKeyRef: {name: order-proxy, key: seal-key}
            - name: ORDER_PROXY_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: order-proxy, key: admin-token}
          ports:
            - {name: orders, containerPort: 8080}
            - {name: admin, containerPort: 9090}
          # Patient, since an upgrade of the ledger comes first and starts over if it is killed.
          startupProbe:
            httpGet: {path: /healthz, port: orders}
            periodSeconds: 1
            failureThreshold: 3600
          readinessProbe:
            httpGet: {path: /readyz, port: orders}
            periodSeconds: 2
            timeoutSeconds: 2
          # Slow to act, and blind to the ledger: a restart loses the answers of all open calls.
          livenessProbe:
            httpGet: {path: /healthz, port: orders}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # No CPU limit: throttling would pause the event loop, and deadlines with it.
          resources:
            requests: {cpu: 250m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: scratch
          emptyDir: {}
