#include "packet.h"

SEC("xdp") int drop_ipv6(struct xdp_md *ctx) {
  struct cursor c = CURSOR(ctx);
  return parse_ethernet(&c) == ETH_P_IPV6 ? XDP_DROP : XDP_PASS;
}

SEC("xdp") int reflect(struct xdp_md *ctx) {
  struct cursor c = CURSOR(ctx);
  struct ethhdr *eth = take(&c, sizeof *eth);
  if (!eth) return XDP_ABORTED;
  unsigned char held[ETH_ALEN];
  __builtin_memcpy(held, eth->h_source, ETH_ALEN);
  __builtin_memcpy(eth->h_source, eth->h_dest, ETH_ALEN);
  __builtin_memcpy(eth->h_dest, held, ETH_ALEN);
  return XDP_TX;
}

SEC("xdp") int filter_ports(struct xdp_md *ctx) {
  struct cursor c = CURSOR(ctx);
  struct iphdr *ip = parse_ipv4(&c);
  if (!ip || (ip->protocol != IPPROTO_TCP && ip->protocol != IPPROTO_UDP)) return XDP_PASS;
  struct udphdr *ports = take(&c, sizeof *ports);
  if (!ports) return XDP_ABORTED;
  switch (bpf_ntohs(ports->dest)) {
  case 22: case 23: case 3389: return XDP_DROP;
  case 53: return XDP_TX;
  case 80: case 443: case 8080: return XDP_PASS;
  default: return bpf_ntohs(ports->source) < 1024 ? XDP_DROP : XDP_PASS;
  }
}

SEC("xdp") int skip_ipv6_extensions(struct xdp_md *ctx) {
  struct cursor c = CURSOR(ctx);
  if (parse_ethernet(&c) != ETH_P_IPV6) return 0;
  struct ipv6hdr *ip = take(&c, sizeof *ip);
  if (!ip) return 1;
  __u8 next = ip->nexthdr;
  for (int i = 0; i < 4; i++) {
    if (next != IPPROTO_HOPOPTS && next != IPPROTO_ROUTING && next != IPPROTO_DSTOPTS) return 100 * i + next;
    struct ipv6_opt_hdr *option = c.at;
    if ((void *)(option + 1) > c.end) return 2;
    next = option->nexthdr;
    c.at += (option->hdrlen + 1) * 8;
  }
  return 3;
}

SEC("xdp") int pop_vlan(struct xdp_md *ctx) {
  struct cursor c = CURSOR(ctx);
  struct ethhdr *eth = take(&c, sizeof *eth);
  struct vlan_tag *tag = eth ? take(&c, sizeof *tag) : NULL;
  if (!tag || eth->h_proto != bpf_htons(ETH_P_8021Q)) return XDP_PASS;
  struct ethhdr copy = *eth;
  copy.h_proto = tag->protocol;
  if (bpf_xdp_adjust_head(ctx, sizeof *tag)) return XDP_ABORTED;
  c = CURSOR(ctx);
  if (!(eth = take(&c, sizeof *eth))) return XDP_ABORTED;
  *eth = copy;
  return XDP_TX;
}

SEC("tc") int pick_a_field(struct __sk_buff *skb) {
  if (skb->len & 1) return skb->protocol;
  __u32 type = skb->pkt_type;
  HIDE_FROM_CLANG(type);
  return type;
}

SEC("tc") int low_byte_of_length(struct __sk_buff *skb) {
  skb->mark = (__u8)skb->len;
  skb->cb[0] = 0;
  skb->cb[1] = 0;
  return skb->mark + (skb->len >> 16);
}
