# One world under Agones. For each further world, copy both parts under another name.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: loam-world
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 20Gi
---
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: loam-world
spec:
  # A save has one writer. A second replica would mount the same volume, and could not open it.
  replicas: 1
  strategy:
    type: Recreate
  template:
    spec:
      ports:
        - name: default
          portPolicy: Dynamic
          containerPort: 24680
          protocol: UDP
      health:
        initialDelaySeconds: 60
        periodSeconds: 5
        failureThreshold: 6
      counters:
        players:
          count: 0
          capacity: 32
      template:
        spec:
          # The last save waits for a backup that is under way.
          terminationGracePeriodSeconds: 120
          securityContext:
            fsGroup: 1000
          containers:
            - name: loam
              # Your build of deploy/Containerfile.
              image: registry.example.com/loam:latest
              args: ["serve", "/saves/world.loam", "--bind", "*", "--port", "24680", "--key", "/saves/server.key", "--backup-folder", "/saves/backups"]
              # For the console, through `kubectl attach`.
              stdin: true
              envFrom:
                # LOAM_PASSWORD and LOAM_TRANSFER_SECRET, if you use them.
                - secretRef:
                    name: loam
                    optional: true
              resources:
                requests:
                  cpu: "1"
                  memory: 1Gi
              volumeMounts:
                - name: saves
                  mountPath: /saves
          volumes:
            - name: saves
              persistentVolumeClaim:
                claimName: loam-world
