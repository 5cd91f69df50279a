#include "packet.h"

struct totals {
  __u64 packets, bytes;
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 256);
  __type(key, __u32);
  __type(value, struct totals);
} by_protocol SEC(".maps");

struct flow {
  __be32 source, destination;
  union {
    __be32 both;
    __be16 each[2];
  } ports;
  __u8 protocol, padding[3];
};

enum state { OPENING, OPEN, CLOSED = -1 };

typedef struct {
  enum state state;
  __u32 seen : 20, flags : 12;
} connection;

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, 64);
  __type(key, struct flow);
  __type(value, connection);
} flows SEC(".maps");

struct prefix {
  __u32 length;
  __be32 address;
};

struct {
  __uint(type, BPF_MAP_TYPE_LPM_TRIE);
  __uint(max_entries, 16);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, struct prefix);
  __type(value, __u32);
} routes SEC(".maps");

struct bucket {
  struct bpf_spin_lock lock;
  __s32 tokens;
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct bucket);
} buckets SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 16);
  __uint(key_size, 4);
  __uint(value_size, 8);
} sizes SEC(".maps");

const volatile __u32 burst = 3;
__u64 high_water = 20;

SEC("xdp") int count_protocols(struct xdp_md *ctx) {
  struct cursor c = CURSOR(ctx);
  __u64 length = ctx->data_end - ctx->data;
  struct iphdr *ip = parse_ipv4(&c);
  __u32 key = ip ? ip->protocol : 0;
  struct totals *totals = bpf_map_lookup_elem(&by_protocol, &key);
  if (!totals) return XDP_ABORTED;
  __sync_fetch_and_add(&totals->bytes, length);
  return __sync_fetch_and_add(&totals->packets, 1);
}

SEC("tc") int track_connections(struct __sk_buff *skb) {
  struct cursor c = CURSOR(skb);
  struct iphdr *ip = parse_ipv4(&c);
  struct tcphdr *tcp = ip && ip->protocol == IPPROTO_TCP ? take(&c, sizeof *tcp) : NULL;
  if (!tcp) return TC_ACT_OK;
  struct flow key = {ip->saddr, ip->daddr, {.each = {tcp->source, tcp->dest}}, ip->protocol};
  connection *known = bpf_map_lookup_elem(&flows, &key);
  if (!known) {
    connection fresh = {tcp->syn ? OPENING : CLOSED, 1, tcp->doff};
    return bpf_map_update_elem(&flows, &key, &fresh, BPF_NOEXIST) ? TC_ACT_SHOT : TC_ACT_PIPE;
  }
  known->seen++;
  if (tcp->ack && known->state == OPENING) known->state = OPEN;
  if (tcp->rst) bpf_map_delete_elem(&flows, &key);
  return TC_ACT_OK;
}

SEC("xdp") int learn_routes(struct xdp_md *ctx) {
  struct cursor c = CURSOR(ctx);
  struct iphdr *ip = parse_ipv4(&c);
  if (!ip) return 0;
  struct prefix exact = {32, ip->saddr}, network = {24, ip->saddr & bpf_htonl(0xffffff00)};
  __u32 *hop = bpf_map_lookup_elem(&routes, &exact), ttl = ip->ttl;
  if (hop) return *hop;
  return bpf_map_update_elem(&routes, &network, &ttl, BPF_ANY) + 1;
}

SEC("tc") int limit_rate(struct __sk_buff *skb) {
  __u32 zero = 0;
  struct bucket *bucket = bpf_map_lookup_elem(&buckets, &zero);
  if (!bucket) return TC_ACT_SHOT;
  bpf_spin_lock(&bucket->lock);
  int allowed = bucket->tokens > -(__s32)burst;
  bucket->tokens += allowed ? -1 : 2;
  bpf_spin_unlock(&bucket->lock);
  return allowed ? TC_ACT_OK : TC_ACT_SHOT;
}

SEC("tc") int size_histogram(struct __sk_buff *skb) {
  __u32 bucket = 0;
  for (__u32 length = skb->len; length > 1 && bucket < 15; length >>= 1) bucket++;
  __u64 *count = bpf_map_lookup_elem(&sizes, &bucket), old = high_water;
  if (count) ++*count;
  if (skb->len > old) __sync_val_compare_and_swap(&high_water, old, skb->len);
  return __sync_lock_test_and_set(&high_water, high_water) + __sync_fetch_and_or(&high_water, 1);
}
