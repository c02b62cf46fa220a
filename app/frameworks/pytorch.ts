import type { Framework } from '../layout/framework';
import { badAt, badFrom, FALL_BACK, isBadItem } from '../layout/messages';
import type { Item } from '../model/report';

const isBadTorchFile = (item: Item): boolean =>
  isBadItem(item) && item.status !== 'missing' && item.kind !== 'pointer' && !/\.(safetensors|json)$/.test(item.path);

const PICKLE = /\.(pkl|pickle)$/;

/** PyTorch itself has no layout. These are the errors of `torch.load` and of Python, under any framework. */
export const pytorch: Framework = {
  messages: [
    {
      pattern: /invalid load key, 'v'|Unsupported operand 118/,
      rank: 'root-cause',
      meaning: 'The file is a Git LFS pointer.',
      remedy: 'Run "git lfs pull".',
      fits: badFrom('lfs-pointer'),
    },
    {
      pattern: /invalid load key, '<'|Unsupported operand 60/,
      rank: 'root-cause',
      meaning: 'The file is a web page.',
      remedy: 'Sign in and download it again.',
      fits: badFrom('web-page'),
    },
    {
      pattern:
        /PytorchStreamWriter failed writing|inline_container\.cc.* unexpected pos \d|No space left on device|Disk quota exceeded/,
      rank: 'root-cause',
      meaning: 'The disk filled up during a save, which is now torn.',
      remedy: `Free some space first. ${FALL_BACK}`,
      fits: isBadItem,
    },
    {
      pattern: /failed finding central directory|not a ZIP archive/,
      rank: 'file',
      meaning: 'A PyTorch file is cut short, or ends in zeros.',
      fits: isBadTorchFile,
    },
    {
      pattern: /invalid header or archive is corrupted/,
      rank: 'file',
      meaning: 'A file holds bytes of two saves, or is a damaged copy.',
      remedy: `${FALL_BACK} Let only global rank 0 save.`,
      fits: isBadTorchFile,
    },
    {
      pattern: /file not found: \S*data\/|failed locating file data/,
      rank: 'file',
      meaning: 'A PyTorch file lacks tensors: its save was interrupted, or several ranks wrote it.',
      fits: isBadTorchFile,
    },
    {
      pattern: /Expected hasRecord\("version"\)/,
      rank: 'file',
      meaning: 'Half a file has been closed by a zip repair tool. The rest was never there.',
      fits: isBadTorchFile,
    },
    {
      pattern: /unexpected EOF, expected \d+ more bytes|pickle data was truncated/,
      rank: 'file',
      meaning: "A pickle, or a file in PyTorch's format from before zips, is cut short.",
      sideFiles: PICKLE,
      fits: isBadTorchFile,
    },
    {
      pattern: /storage has wrong (byte )?size/,
      rank: 'file',
      meaning: 'A file in the format from before zips ends in zeros, or had several writers.',
      fits: isBadTorchFile,
    },
    {
      pattern: /legacy \.tar format|filename 'storages' not found/,
      rank: 'file',
      meaning: 'The file may be nothing but zeros. Changing weights_only will not help.',
      fits: badFrom('zeros'),
    },
    {
      pattern: /BadZipFile/,
      rank: 'file',
      meaning: 'A zip file, such as an .npz, is cut short or fails a checksum.',
      fits: badAt(/\.(npz|zip|keras)$/),
    },
    {
      pattern: /corrupted with NaN\/Inf weights/,
      rank: 'symptom',
      meaning: 'The file is whole, but training had diverged.',
      remedy: 'Find the last finite checkpoint, and go back to it.',
      fits: ({ warnings }) => warnings.includes('non-finite'),
    },
    {
      pattern: /Unsupported global: GLOBAL|was not an allowed global/,
      rank: 'no-damage',
      meaning: 'This is not damage. The file holds a Python object, which torch.load refuses under weights_only=True.',
      remedy: 'If you trust the file, allow that class with torch.serialization.add_safe_globals.',
    },
    {
      pattern: /size mismatch for|(Missing|Unexpected) key\(s\) in state_dict/,
      rank: 'no-damage',
      meaning:
        "This is not damage. A file was read whole, and its keys or shapes differ from those of the job's model.",
    },
    {
      pattern: /JSONDecodeError/,
      rank: 'vague',
      meaning: 'A JSON file is empty or cut.',
      fits: badAt(/\.json$/),
      sideFiles: /\.json$/,
    },
    {
      pattern: /EOFError/,
      rank: 'vague',
      meaning: 'A file is empty, or a shard is cut.',
      remedy: `Check the quota. ${FALL_BACK}`,
      fits: isBadTorchFile,
      sideFiles: PICKLE,
    },
    {
      pattern: /OSError: \[Errno 22\] Invalid argument/,
      rank: 'vague',
      meaning: 'A PyTorch file may be cut near its start.',
      fits: isBadTorchFile,
    },
    {
      pattern: /FileNotFoundError|No such file or directory/,
      rank: 'vague',
      meaning: 'A file that the loader needs is not there.',
      fits: (item) => item.status === 'missing' || (item.kind === 'pointer' && isBadItem(item)),
    },
    {
      pattern: /Weights only load failed/,
      rank: 'vague',
      meaning: 'torch.load met something that it refuses under weights_only=True, or a file that is no checkpoint.',
    },
  ],
};
