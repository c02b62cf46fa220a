/** What glibc's own header leaves of a cache line, at the start of a large allocation. */
export const LEAD_BYTES = 48;

/**
 * Memory for the system to read into. A large allocation starts 16 bytes into a page, and AMD's Zen 3 copies up to ten
 * times more slowly to a place that lies 1 to 31 bytes further into its page than the source does.
 */
export function allocateForReads(length: number): Buffer {
  return Buffer.allocUnsafeSlow(LEAD_BYTES + length).subarray(LEAD_BYTES);
}
