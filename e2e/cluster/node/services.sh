# shellcheck shell=bash disable=SC2154
# The node's services. Each replaces its shell, so that the recorded process id is the service's own.

pki=$state/pki
# A connection stays with the pod that its first packet was sent to, and a pod that has gone answers nothing at all.
gateway=TCP:10.96.0.80:80,nodelay,connect-timeout=2,retry=5,interval=0.2,keepalive,keepidle=2,keepintvl=1,keepcnt=5
listen=TCP-LISTEN:$port,bind=127.0.0.1,reuseaddr,fork,nodelay,backlog=1024
client=(--kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0 --kube-api-qps=500 --kube-api-burst=1000)
# A real control plane has cores of its own. This one would wait behind hundreds of runtime threads when many pods end.
ahead=(nice --adjustment=-15)

run_etcd() { exec "${ahead[@]}" etcd --data-dir /var/lib/etcd --log-level warn; }

run_containerd() { exec containerd --config containerd.toml --log-level warn; }

run_apiserver() {
  exec "${ahead[@]}" kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address="$address" \
    --service-cluster-ip-range=10.96.0.0/24 --authorization-mode=RBAC --client-ca-file="$pki/ca.crt" \
    --tls-cert-file="$pki/server.crt" --tls-private-key-file="$pki/server.key" \
    --kubelet-certificate-authority="$pki/ca.crt" --kubelet-preferred-address-types=InternalIP \
    --kubelet-client-certificate="$pki/admin.crt" --kubelet-client-key="$pki/admin.key" \
    --service-account-issuer=https://kubernetes.default.svc \
    --service-account-key-file="$pki/accounts.key" --service-account-signing-key-file="$pki/accounts.key"
}

run_controller_manager() {
  exec kube-controller-manager "${client[@]}" --root-ca-file="$pki/ca.crt" \
    --service-account-private-key-file="$pki/accounts.key" \
    --cluster-signing-cert-file="$pki/ca.crt" --cluster-signing-key-file="$pki/ca.key"
}

run_scheduler() { exec kube-scheduler "${client[@]}"; }

# The kubelet measures every pod at this interval, and the rush has fifty of them on two cores.
run_kubelet() {
  exec kubelet --config=kubelet.yaml --kubeconfig="$KUBECONFIG" --node-ip="$address" --housekeeping-interval=30s
}

# The zeros keep kube-proxy from changing the machine's own settings.
run_proxy() {
  exec kube-proxy --kubeconfig="$KUBECONFIG" --proxy-mode=nftables --cluster-cidr=10.244.0.0/24 \
    --iptables-min-sync-period=50ms --conntrack-max-per-core=0 --oom-score-adj=0
}

run_dns() { exec coredns -conf Corefile; }

run_outbound() {
  exec nsenter --net=/run/netns/machine slirp4netns --mtu 65520 --disable-host-loopback --netns-type path /proc/1/ns/net outbound
}

run_machine_port() { exec socat --experimental "$listen,netns=machine" "$gateway"; }

run_node_port() { exec socat "$listen" "$gateway"; }
