#include "packet.h"

SEC("xdp") int verify_ip_checksum(struct xdp_md *ctx) {
  struct cursor c = CURSOR(ctx);
  struct iphdr *ip = parse_ipv4(&c);
  if (!ip) return 0;
  __u16 *words = (__u16 *)ip;
  __u64 sum = 0;
  for (unsigned i = 0; i < sizeof *ip / 2; i++) sum += words[i];
  return fold_checksum(sum);
}

SEC("xdp") int decrement_ttl(struct xdp_md *ctx) {
  struct cursor c = CURSOR(ctx);
  struct iphdr *ip = parse_ipv4(&c);
  if (!ip) return XDP_PASS;
  if (ip->ttl <= 1) return XDP_DROP;
  __u32 check = ip->check + bpf_htons(0x0100);
  ip->check = check + (check >= 0xffff);
  ip->ttl--;
  return XDP_TX;
}

SEC("xdp") int rewrite_destination(struct xdp_md *ctx) {
  struct cursor c = CURSOR(ctx);
  struct iphdr *ip = parse_ipv4(&c);
  if (!ip) return XDP_PASS;
  __be32 old = ip->daddr, new = bpf_htonl(0x0a000063);
  ip->daddr = new;
  ip->check = fold_checksum((__u32)bpf_csum_diff(&old, 4, &new, 4, (__u16)~ip->check));
  return XDP_TX;
}

SEC("tc") int translate_port(struct __sk_buff *skb) {
  struct cursor c = CURSOR(skb);
  struct iphdr *ip = parse_ipv4(&c);
  struct tcphdr *tcp = ip && ip->protocol == IPPROTO_TCP ? take(&c, sizeof *tcp) : NULL;
  if (!tcp) return TC_ACT_OK;
  __u32 offset = ETH_HLEN + ip->ihl * 4;
  __be16 old = tcp->dest, new = bpf_htons(8443);
  bpf_l4_csum_replace(skb, offset + __builtin_offsetof(struct tcphdr, check), old, new, sizeof new);
  bpf_skb_store_bytes(skb, offset + __builtin_offsetof(struct tcphdr, dest), &new, sizeof new, 0);
  return TC_ACT_PIPE;
}

SEC("xdp") int adler32_of_addresses(struct xdp_md *ctx) {
  struct cursor c = CURSOR(ctx);
  __u8 *bytes = take(&c, 12);
  if (!bytes) return 0;
  __u32 low = 1, high = 0;
  for (int i = 0; i < 12; i++) {
    low = (low + bytes[i]) % 65521;
    high = (high + low) % 65521;
  }
  return high << 16 | low;
}

// The table is a string, so it lies in a section of strings, which the type information has to name.
SEC("tc") int last_digit_of_the_length(struct __sk_buff *skb) {
  static const char digits[] = "0123456789abcdef";
  return digits[skb->len & 15];
}
