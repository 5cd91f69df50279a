#include "packet.h"

SEC("xdp") int sum_payload(struct xdp_md *ctx) {
  struct cursor c = CURSOR(ctx);
  __u8 *bytes = c.at;
  __u32 sum = 0;
  for (int i = 0; i < 200; i++) {
    if ((void *)(bytes + i + 1) > c.end) break;
    sum = sum * 31 + bytes[i];
  }
  return sum;
}

SEC("xdp") int find_mss_option(struct xdp_md *ctx) {
  struct cursor c = CURSOR(ctx);
  struct iphdr *ip = parse_ipv4(&c);
  if (!ip || ip->protocol != IPPROTO_TCP || !take(&c, sizeof(struct tcphdr))) return 0;
  for (int i = 0; i < 6; i++) {
    __u8 *option = c.at;
    if ((void *)(option + 4) > c.end || option[0] == 0) break;
    if (option[0] == 2) return option[2] << 8 | option[3];
    c.at += option[0] == 1 ? 1 : option[1] & 63;
  }
  return 536;
}

SEC("tc") int fill_up_to_length(struct __sk_buff *skb) {
  volatile __u8 buffer[64] = {};
  __u64 count = skb->len & 63;
  for (__u64 i = skb->len >> 3 & 3; i < count; i += 4) buffer[i] = i;
  return buffer[4] + buffer[9] + buffer[18];
}

SEC("tc") int load_a_varying_length(struct __sk_buff *skb) {
  __u8 buffer[32] = {};
  __u64 length = skb->len % 37;
  if (length > sizeof buffer) return -1;
  HIDE_FROM_CLANG(length);
  if (length < 1) return -1;
  if (bpf_skb_load_bytes(skb, 2, buffer, length)) return -2;
  return buffer[0] + buffer[7] + buffer[20];
}

static const __u8 weights[16] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3};
__u32 by_protocol[32];

SEC("xdp") int index_within_two_bounds(struct xdp_md *ctx) {
  struct cursor c = CURSOR(ctx);
  struct iphdr *ip = parse_ipv4(&c);
  if (!ip) return 0;
  __u64 protocol = ip->protocol;
  if (protocol < 6 || protocol > 17) return 1;
  by_protocol[protocol] += weights[ip->ttl & 15];
  return by_protocol[protocol];
}

SEC("xdp") int count_dns_labels(struct xdp_md *ctx) {
  struct cursor c = CURSOR(ctx);
  struct iphdr *ip = parse_ipv4(&c);
  if (!ip || ip->protocol != IPPROTO_UDP || !take(&c, sizeof(struct udphdr) + 12)) return -1;
  int labels = 0;
  for (; labels < 8; labels++) {
    __u8 *length = take(&c, 1);
    if (!length || *length == 0 || *length > 63) break;
    c.at += *length & 63;
  }
  return labels;
}
