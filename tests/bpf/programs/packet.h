// Header parsing, in the style of most XDP programs.
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/pkt_cls.h>
#include <linux/tcp.h>
#include <linux/udp.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "Dual MIT/GPL";

// Where clang's own build is rejected unless the optimiser is kept from seeing through a value. Ours gets no such help.
#ifdef FOR_CLANG
#define HIDE_FROM_CLANG(value) asm volatile("" : "+r"(value))
#else
#define HIDE_FROM_CLANG(value)
#endif

struct cursor {
  void *at, *end;
};

struct vlan_tag {
  __be16 control, protocol;
};

#define CURSOR(ctx) ((struct cursor){(void *)(long)(ctx)->data, (void *)(long)(ctx)->data_end})

static __always_inline void *take(struct cursor *c, __u32 size) {
  void *header = c->at;
  if (header + size > c->end) return NULL;
  c->at += size;
  return header;
}

// The protocol after the Ethernet header and up to two VLAN tags, or -1.
static __always_inline int parse_ethernet(struct cursor *c) {
  struct ethhdr *eth = take(c, sizeof *eth);
  if (!eth) return -1;
  __be16 protocol = eth->h_proto;
  for (int i = 0; i < 2; i++) {
    if (protocol != bpf_htons(ETH_P_8021Q) && protocol != bpf_htons(ETH_P_8021AD)) break;
    struct vlan_tag *tag = take(c, sizeof *tag);
    if (!tag) return -1;
    protocol = tag->protocol;
  }
  return bpf_ntohs(protocol);
}

static __always_inline struct iphdr *parse_ipv4(struct cursor *c) {
  if (parse_ethernet(c) != ETH_P_IP) return NULL;
  struct iphdr *ip = c->at;
  if ((void *)(ip + 1) > c->end || ip->ihl < 5) return NULL;
  return take(c, ip->ihl * 4);
}

static __always_inline __u16 fold_checksum(__u64 sum) {
  for (int i = 0; i < 4; i++) sum = (sum & 0xffff) + (sum >> 16);
  return ~sum;
}
