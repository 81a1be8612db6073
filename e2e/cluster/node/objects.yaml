# gVisor with no network interface but loopback.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: gvisor}
handler: runsc
---
# gVisor on the pod network, where nothing enforces NetworkPolicy.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: gvisor-net}
handler: runsc-net
---
# As gvisor, on its ptrace platform. On the default one every idle pod polls, and fifty of them fill two cores.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: gvisor-ptrace}
handler: runsc-ptrace
---
# Served by a fixed stock of volumes; see volume.yaml.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: local
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: kubernetes.io/no-provisioner
---
apiVersion: v1
kind: Namespace
metadata: {name: bunseki-system}
---
# Fixed addresses for what is reached from outside any pod, where cluster DNS is not.
apiVersion: v1
kind: Service
metadata: {name: local-gateway, namespace: bunseki-system}
spec:
  clusterIP: 10.96.0.80
  selector: {app.kubernetes.io/name: bunseki, app.kubernetes.io/component: gateway}
  ports: [{port: 80, targetPort: http}]
---
apiVersion: v1
kind: Service
metadata: {name: local-postgres, namespace: bunseki-system}
spec:
  clusterIP: 10.96.0.54
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: bunseki, app.kubernetes.io/component: postgres}
  ports: [{port: 5432}]
