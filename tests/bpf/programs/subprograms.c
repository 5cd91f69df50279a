#include "packet.h"

static __noinline __u32 mix(__u32 a, __u32 b, __u32 c, __u32 d, __u32 seed) {
  a += seed;
  for (int i = 0; i < 3; i++) {
    c ^= b, c -= b << 14 | b >> 18;
    a ^= c + d, a -= c << 11 | c >> 21;
    b ^= a, b -= a << 25 | a >> 7;
  }
  return c;
}

SEC("xdp") int choose_a_backend(struct xdp_md *ctx) {
  struct cursor c = CURSOR(ctx);
  struct iphdr *ip = parse_ipv4(&c);
  struct udphdr *ports = ip ? take(&c, sizeof *ports) : NULL;
  if (!ports) return 0;
  __u32 there = mix(ip->saddr, ip->daddr, ports->source, ports->dest, ip->protocol);
  return (there ^ mix(ip->daddr, ip->saddr, ports->dest, ports->source, 7)) % 1009;
}

struct summary {
  __u16 protocol, length;
  __u8 ttl;
};

static __noinline int summarise(struct xdp_md *ctx, struct summary *out) {
  struct cursor c = CURSOR(ctx);
  struct iphdr *ip = parse_ipv4(&c);
  if (!ip) return -1;
  *out = (struct summary){ip->protocol, bpf_ntohs(ip->tot_len), ip->ttl};
  return 0;
}

SEC("xdp") int fill_the_callers_stack(struct xdp_md *ctx) {
  struct summary summary = {};
  return summarise(ctx, &summary) ? 0 : summary.protocol * summary.length - summary.ttl;
}

// The verifier checks a function that is not static on its own, from its types.
__noinline int scaled_length(struct __sk_buff *skb, int factor) {
  return skb->len * factor / 3u;
}

SEC("tc") int call_a_global_function(struct __sk_buff *skb) {
  return scaled_length(skb, 5) - scaled_length(skb, -2);
}

static long add_square(__u32 index, void *sum) {
  *(__u64 *)sum += (__u64)index * index;
  return 0;
}

SEC("tc") int loop_with_a_callback(struct __sk_buff *skb) {
  __u64 sum = 0;
  bpf_loop(skb->len, add_square, &sum, 0);
  return __builtin_bswap64(sum) >> 40;
}
