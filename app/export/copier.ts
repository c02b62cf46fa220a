import type { SavedTensor, SaveFile } from '../contents/save-reader';
import { BlockReader } from '../formats/binary/block-reader';
import { crc32 } from '../formats/digest/crc';
import { digestStretches } from '../formats/digest/stretches';
import type { Streamed } from '../formats/format';
import { isContiguous, tensorBytes } from '../formats/tensors/tensor-bytes';
import type { Block } from '../formats/tensors/tensor-map';
import { Refusal } from '../model/failure';
import { baseName } from '../model/files/paths';
import type { Source } from '../model/files/source';

/** Streams tensors out of a save's open files. Whatever has a checksum is held to it, so that damage gets no new one. */
export class Copier {
  private current?: { file: SaveFile; reader: BlockReader };
  private readonly verified = new Set<Block>();

  constructor(private readonly sources: Map<SaveFile, Source>) {}

  sourceOf(file: SaveFile): Source {
    return this.sources.get(file) as Source;
  }

  block(file: SaveFile, block: Block): Streamed {
    return { length: block.length, chunks: () => this.blockChunks(file, block) };
  }

  /** Row after row, though it may be a view. */
  values(tensor: SavedTensor, block: Block): Streamed {
    if (isContiguous(tensor) && tensor.bytes === block.length) return this.block(tensor.file, block);
    return { length: tensor.bytes, chunks: () => this.viewChunks(tensor, block) };
  }

  private async *blockChunks(file: SaveFile, block: Block): AsyncGenerator<Buffer> {
    let crc = 0;
    for await (const chunk of this.readerOf(file).chunks(block.offset, block.offset + block.length)) {
      if (block.crc !== undefined) crc = crc32(chunk, crc);
      yield chunk;
    }
    this.confirm(file, block, crc);
  }

  private async *viewChunks(tensor: SavedTensor, block: Block): AsyncGenerator<Buffer> {
    const source = this.sourceOf(tensor.file);
    if (block.crc !== undefined && block.length > 0 && !this.verified.has(block))
      this.confirm(tensor.file, block, (await digestStretches(source, [block]))[0]?.crc);
    yield* tensorBytes(source, this.readerOf(tensor.file), tensor, block);
  }

  private confirm(file: SaveFile, block: Block, crc: number | undefined): void {
    this.verified.add(block);
    if (block.crc === undefined || block.crc === crc) return;
    const name = file.tensors.find(({ keys }) => keys.includes(block.key))?.name ?? `storage ${block.key}`;
    throw new Refusal(
      `${name} in ${baseName(file.path)} fails its checksum, so nothing was written. "salvage" copies what is whole.`,
    );
  }

  /** A reader has megabytes of buffers, so only the last file keeps one. */
  private readerOf(file: SaveFile): BlockReader {
    if (this.current?.file !== file) this.current = { file, reader: new BlockReader(this.sourceOf(file)) };
    return this.current.reader;
  }
}
