//! The first bytes on a connection, by which both ends prove that they belong to the same cluster.
//!
//! ```text
//! listener -> caller: | challenge |
//! caller -> listener: | challenge | rank | proof |
//! listener -> caller: | proof |
//! ```
//!
//! A proof is an HMAC of both challenges, both ranks, the hosts and the version. The caller goes first, so a stranger
//! who connects gets nothing to guess the secret from.

use std::io::{self, Read, Write};

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::Members;

type Challenge = [u8; 32];
const PROOF_BYTES: usize = 32;

/// Returns the caller's rank.
pub fn answer(socket: &mut (impl Read + Write), members: &Members) -> io::Result<usize> {
    let own = challenge()?;
    socket.write_all(&own)?;
    let (theirs, rank, proof) = (read(socket)?, u64::from_le_bytes(read(socket)?), read::<PROOF_BYTES>(socket)?);
    let (challenges, own_rank) = ([own, theirs], members.rank as u64);
    verify(signed(members, &challenges, rank, own_rank), &proof)?;
    socket.write_all(&signed(members, &challenges, own_rank, rank).finalize().into_bytes())?;
    Ok(rank as usize)
}

pub fn call(socket: &mut (impl Read + Write), members: &Members, rank: usize) -> io::Result<()> {
    let (challenges, own_rank, rank) = ([read(socket)?, challenge()?], members.rank as u64, rank as u64);
    let proof = signed(members, &challenges, own_rank, rank).finalize().into_bytes();
    socket.write_all(&[&challenges[1][..], &own_rank.to_le_bytes(), &proof].concat())?;
    let proof = read::<PROOF_BYTES>(socket).map_err(|_| refusal())?;
    verify(signed(members, &challenges, rank, own_rank), &proof)
}

fn signed(members: &Members, challenges: &[Challenge; 2], from: u64, to: u64) -> Hmac<Sha256> {
    let mac = Hmac::<Sha256>::new_from_slice(members.secret.as_bytes()).expect("HMAC takes a key of any length");
    let context = format!("arrowset {} from {from} to {to} among {:?}", env!("CARGO_PKG_VERSION"), members.hosts);
    mac.chain_update(challenges.as_flattened()).chain_update(context)
}

fn verify(expected: Hmac<Sha256>, proof: &[u8]) -> io::Result<()> {
    expected.verify_slice(proof).map_err(|_| refusal())
}

fn refusal() -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, "its secret, its list of hosts or its version differs")
}

fn challenge() -> io::Result<Challenge> {
    let mut bytes = Challenge::default();
    getrandom::fill(&mut bytes).map_err(|cause| io::Error::other(cause.to_string()))?;
    Ok(bytes)
}

fn read<const LEN: usize>(socket: &mut impl Read) -> io::Result<[u8; LEN]> {
    let mut bytes = [0; LEN];
    socket.read_exact(&mut bytes).map(|()| bytes)
}
