//! The steps of ciphers and hashes.

use passlens_codegen::instructions;

use super::vector::*;
use crate::catalogue::{AES, SHA2, SHA3, SM4};

const ROUNDS: &str = "{d}, {a}, {b:same}";
const THREE_INPUTS: &str = "{d:bytes}, {a:bytes}, {b:bytes}, {c:bytes}";
const FULL: &str = "16b 8h 4s 2d";

instructions! {
    pub enum Crypto;
    /// d = t ^ a, with AES's rows shifted and its bytes substituted.
    VAese = keeping("aese", UNARY, "16b").commutes("t", "a").needs(AES);
    /// d = t ^ a, with AES's shift of rows and substitution of bytes undone.
    VAesd = keeping("aesd", UNARY, "16b").commutes("t", "a").needs(AES);
    /// d = a with AES's columns mixed.
    VAesmc = plain("aesmc", UNARY, "16b").needs(AES);
    /// d = a with AES's mixing of columns undone.
    VAesimc = plain("aesimc", UNARY, "16b").needs(AES);
    /// d = the product without carries of the low halves of a and b.
    VPmull64 = commuting("pmull", "{d:v}.1q, {a:v}.1d, {b:v}.1d", "16b").needs(AES);
    /// d = the product without carries of the high halves of a and b.
    VPmull64High = commuting("pmull2", "{d:v}.1q, {a:v}.2d, {b:v}.2d", "16b").needs(AES);

    /// d = SHA-1's state t and a after four rounds on the words b, that choose, take parity or take the majority.
    VSha1c("sha1c"), VSha1p("sha1p"), VSha1m("sha1m") for mnemonic =
        keeping(mnemonic, "{d}, {a:scalar}, {b:same}", "4s").needs(SHA2);
    /// d = a rotated right by 2, as SHA-1 does.
    VSha1h = plain("sha1h", UNARY, "1s").needs(SHA2);
    /// The first or the second step towards the next four words of SHA-1's schedule.
    VSha1su0("sha1su0", BINARY), VSha1su1("sha1su1", UNARY) for (mnemonic, form) =
        keeping(mnemonic, form, "4s").needs(SHA2);
    /// d = the half t of SHA-256's state after four rounds on the words b, where a is the other half.
    VSha256h("sha256h"), VSha256h2("sha256h2") for mnemonic = keeping(mnemonic, ROUNDS, "4s").needs(SHA2);
    /// The first or the second step towards the next four words of SHA-256's schedule.
    VSha256su0("sha256su0", UNARY), VSha256su1("sha256su1", BINARY) for (mnemonic, form) =
        keeping(mnemonic, form, "4s").needs(SHA2);
    /// The first or the second part of two rounds of SHA-512.
    VSha512h("sha512h"), VSha512h2("sha512h2") for mnemonic = keeping(mnemonic, ROUNDS, "2d").needs(SHA3);
    /// The first or the second step towards the next two words of SHA-512's schedule.
    VSha512su0("sha512su0", UNARY), VSha512su1("sha512su1", BINARY) for (mnemonic, form) =
        keeping(mnemonic, form, "2d").needs(SHA3);

    /// d = a ^ b ^ c.
    VEor3 = plain("eor3", THREE_INPUTS, FULL).needs(SHA3);
    /// d = a ^ (b & ~c).
    VBcax = plain("bcax", THREE_INPUTS, FULL).needs(SHA3);
    /// d = a ^ (b rotated left by 1), in each lane.
    VRax1 = plain("rax1", BINARY, "2d").needs(SHA3);
    /// d = a ^ b, rotated right by n, in each lane.
    VXar = plain("xar", "{d:same}, {a:same}, {b:same}, {n}", "2d").needs(SHA3);

    /// The first or the second step towards the next four words of SM3's schedule.
    VSm3partw1("sm3partw1"), VSm3partw2("sm3partw2") for mnemonic = keeping(mnemonic, BINARY, "4s").needs(SM4);
    /// The top lane of d = SM3's SS1 of the top lanes of a, b and c. The others are zero.
    VSm3ss1 = plain("sm3ss1", "{d:same}, {a:same}, {b:same}, {c:same}", "4s").needs(SM4);
    /// d = the half t of SM3's state after one round, which takes SS1 from a and its word from lane i of b.
    VSm3tt1a("sm3tt1a"), VSm3tt1b("sm3tt1b"), VSm3tt2a("sm3tt2a"), VSm3tt2b("sm3tt2b") for mnemonic =
        keeping(mnemonic, BY_LANE, "4s").needs(SM4);
    /// d = t after four rounds of SM4 with the keys a.
    VSm4e = keeping("sm4e", UNARY, "4s").needs(SM4);
    /// d = the four round keys of SM4 that follow a, given the constants b.
    VSm4ekey = plain("sm4ekey", BINARY, "4s").needs(SM4);
}
