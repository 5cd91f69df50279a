//! Ethernet frames for the programs to work on.

fn ethernet(protocol: u16, payload: &[u8]) -> Vec<u8> {
    [&[2, 0, 0, 0xaa, 0xbb, 1, 2, 0, 0, 0xcc, 0xdd, 2][..], &protocol.to_be_bytes(), payload].concat()
}

fn ipv4(protocol: u8, ttl: u8, options: &[u8], payload: &[u8]) -> Vec<u8> {
    let [high, low] = ((20 + options.len() + payload.len()) as u16).to_be_bytes();
    let version_and_length = 0x45 + options.len() as u8 / 4;
    let header = [
        version_and_length,
        0,
        high,
        low,
        0x12,
        0x34,
        0x40,
        0,
        ttl,
        protocol,
        0xff,
        0x7e,
        192,
        0,
        2,
        ttl,
        198,
        51,
        100,
        7,
    ];
    [&header[..], options, payload].concat()
}

fn tcp(port: u16, flags: u8, options: &[u8]) -> Vec<u8> {
    let rest = [0, 0, 0, 1, 0, 0, 0, 0, 0x50 + options.len() as u8 * 4, flags, 0xff, 0xff, 0x5a, 0xa5, 0, 0];
    [&50_000u16.to_be_bytes()[..], &port.to_be_bytes(), &rest, options].concat()
}

/// In the order in which they are sent.
pub fn all() -> Vec<(&'static str, Vec<u8>)> {
    let syn = ipv4(6, 64, &[], &tcp(443, 2, &[1, 3, 3, 7, 2, 4, 5, 0xb4]));
    let query = [&[3, 0x20, 0, 53, 0, 37, 0, 0][..], &[0; 12], b"\x03www\x07example\x03org\0"].concat();
    let ipv6 = [&[0x60, 0, 0, 0, 0, 28, 0, 64][..], &[7; 32], &[6, 0, 1, 4, 0, 0, 0, 0], &tcp(80, 16, &[])].concat();
    vec![
        ("1-syn", ethernet(0x0800, &syn)),
        ("2-ack", ethernet(0x0800, &ipv4(6, 64, &[], &tcp(443, 16, &[])))),
        ("3-ip-options", ethernet(0x0800, &ipv4(6, 1, &[1, 1, 1, 0], &tcp(22, 4, &[])))),
        ("4-dns", ethernet(0x0800, &ipv4(17, 9, &[], &query))),
        ("5-vlan", ethernet(0x8100, &[&[0, 42, 8, 0][..], &syn].concat())),
        ("6-ipv6", ethernet(0x86dd, &ipv6)),
        ("7-cut-short", ethernet(0x0800, &syn[..23])),
        ("8-arp", ethernet(0x0806, &[1; 28])),
    ]
}
