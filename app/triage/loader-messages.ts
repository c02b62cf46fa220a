import { isBad, type Item } from '../report';

export interface LoaderMessage {
  pattern: RegExp;
  meaning: string;
  remedy: string;
  /** The items that could give it. Absent if it is not about damage. */
  fits?: (item: Item) => boolean;
}

const FALL_BACK =
  'Use an intact backup or temp file of the same save, or else set it aside and resume from the save before.';

const bad = ({ status }: Item): boolean => isBad(status);
const named = (pattern: RegExp) => (item: Item) => bad(item) && pattern.test(item.path);
const because = (pattern: RegExp) => (item: Item) => bad(item) && pattern.test(item.reason);
const torch = (item: Item): boolean =>
  bad(item) && item.status !== 'missing' && item.kind !== 'pointer' && !/\.(safetensors|json)$/.test(item.path);
const safetensors = (item: Item): boolean => named(/\.safetensors$/)(item) && item.status !== 'missing';

const damage = (pattern: RegExp, meaning: string, fits: LoaderMessage['fits'], remedy = FALL_BACK): LoaderMessage => ({
  pattern,
  meaning,
  remedy,
  fits,
});

/** The more telling come first, since one log can hold several. */
export const LOADER_MESSAGES: LoaderMessage[] = [
  damage(
    /invalid load key, 'v'|Unsupported operand 118/,
    'The file is a Git LFS pointer.',
    because(/Git LFS/),
    'Run "git lfs pull".',
  ),
  damage(
    /invalid load key, '<'|Unsupported operand 60/,
    'The file is a web page.',
    because(/web page/),
    'Sign in and download it again.',
  ),
  damage(
    /header too large|HeaderTooLarge/,
    'The file is a Git LFS pointer or a web page.',
    safetensors,
    'Fetch the real file.',
  ),
  damage(
    /PytorchStreamWriter failed writing|No space left on device|Disk quota exceeded/,
    'The disk filled up during a save, which is now torn.',
    bad,
    `Free some space first. ${FALL_BACK}`,
  ),
  damage(/failed finding central directory|not a ZIP archive/, 'A PyTorch file is cut short, or ends in zeros.', torch),
  damage(
    /invalid header or archive is corrupted/,
    'A file holds bytes of two saves, or is a damaged copy.',
    torch,
    `${FALL_BACK} Let only global rank 0 save.`,
  ),
  damage(
    /file not found: \S*data\/|failed locating file data/,
    'A PyTorch file lacks tensors: its save was interrupted, or several ranks wrote it.',
    torch,
  ),
  damage(
    /Expected hasRecord\("version"\)/,
    'Half a file has been closed by a zip repair tool. The rest was never there.',
    torch,
  ),
  damage(
    /unexpected EOF, expected \d+ more bytes|pickle data was truncated/,
    'A file in the format from before zips is cut short.',
    torch,
  ),
  damage(
    /storage has wrong (byte )?size/,
    'A file in the format from before zips ends in zeros, or had several writers.',
    torch,
  ),
  damage(
    /legacy \.tar format|filename 'storages' not found/,
    'The file may be nothing but zeros. Changing weights_only will not help.',
    because(/zeros/),
  ),
  damage(
    /header too small|HeaderTooSmall|invalid header length|InvalidHeaderLength/,
    'A safetensors file is cut inside its header.',
    safetensors,
  ),
  damage(
    /file not fully covered|MetadataIncompleteBuffer/,
    'A safetensors file is cut inside its data, or has bytes after it.',
    safetensors,
  ),
  damage(/invalid JSON in header/, "A safetensors file's header is zeros or damaged.", safetensors),
  damage(
    /metadata is None/,
    "A distributed checkpoint's .metadata is absent, empty or cut.",
    named(/\.metadata$/),
    'Promote a whole .metadata.tmp if every shard is whole. Otherwise resume from the save before.',
  ),
  damage(
    /No such file or directory: .*\.distcp/,
    'A shard of a distributed checkpoint is absent.',
    named(/\.distcp$/),
    "Look for it on the other nodes' disks. Never borrow one from another step.",
  ),
  damage(
    /No such file or directory: .*trainer_state\.json/,
    "The Trainer's save stopped before its last file.",
    named(/trainer_state\.json$/),
    'Set the folder aside. Its weights may be whole.',
  ),
  damage(/Can't find a valid checkpoint at/, 'The folder holds no weights.', bad),
  damage(
    /zero checkpoints paths are missing/,
    "Some of DeepSpeed's optimizer shards are absent.",
    named(/optim_states\.pt$/),
    "Gather them from the other nodes' disks before giving up on that step.",
  ),
  damage(
    /Invalid metadata file/,
    "Megatron's tracker is empty or is not a number.",
    named(/latest_checkpointed_iteration/),
    'Point it at the newest intact step.',
  ),
  damage(
    /will not load any checkpoints and will start from random/,
    'Megatron found no tracker, and has started from random weights.',
    bad,
    'Stop the job, and write a tracker that names the newest intact step.',
  ),
  damage(
    /is not a distributed checkpoint|unknown checkpoint format/,
    "Megatron's metadata.json is not there.",
    named(/metadata\.json$/),
    "Look for it on the first node's disk. Otherwise resume from the save before.",
  ),
  damage(
    /Found incomplete checkpoint at|Last checkpoint is unfinished/,
    'The save was never committed, or is a copy that lacks its commit mark.',
    (item) => item.format === 'folder' && item.status !== 'healthy',
    'If it is a copy, compare it with the original before removing anything.',
  ),
  damage(
    /this should not exist.*\.bak/,
    'An interrupted save left its .bak, and the writer will not save while that is there.',
    ({ kind }) => kind === 'backup',
    'Restore it if its file is torn. Otherwise delete it.',
  ),
  damage(
    /failed hash verification/,
    'A cached shard is damaged.',
    (item) => bad(item) && item.kind === 'cache',
    'Delete it, and it is fetched again.',
  ),
  damage(
    /connectFullMesh failed/,
    'The ranks may be dialling a dead job, through its rendezvous file.',
    ({ kind }) => kind === 'rendezvous',
    'Delete that file if its job is dead.',
  ),
  damage(
    /corrupted with NaN\/Inf weights/,
    'The file is whole, but training had diverged.',
    ({ warnings }) => warnings.includes('non-finite'),
    'Find the last finite checkpoint, and go back to it.',
  ),
  {
    pattern: /Unsupported global: GLOBAL|was not an allowed global/,
    meaning: 'This is not damage. The file holds a Python object, which torch.load refuses under weights_only=True.',
    remedy: 'If you trust the file, allow that class with torch.serialization.add_safe_globals.',
  },
  {
    pattern: /checkpoint contains only the model/,
    meaning: 'This is not damage. The file holds weights only.',
    remedy: 'Resume from a checkpoint with optimizer state.',
  },
  {
    pattern: /is finished, nothing to resume/,
    meaning: 'This is not damage. The run finished, and its optimizer was stripped.',
    remedy: 'Start a new run from its weights.',
  },
  {
    pattern: /size mismatch for|(Missing|Unexpected) key\(s\) in state_dict/,
    meaning: 'This is not damage. The file loaded, but is of another model than the code builds.',
    remedy: 'Use the configuration that it was saved with.',
  },
  damage(/JSONDecodeError/, 'A JSON file is empty or cut.', named(/\.json$/)),
  damage(/EOFError/, 'A file is empty, or a shard is cut.', torch, `Check the quota. ${FALL_BACK}`),
  damage(/OSError: \[Errno 22\] Invalid argument/, 'A PyTorch file may be cut near its start.', torch),
  damage(
    /FileNotFoundError|No such file or directory/,
    'A file that the loader needs is not there.',
    (item) => item.status === 'missing' || (item.kind === 'pointer' && bad(item)),
  ),
  {
    pattern: /Weights only load failed/,
    meaning:
      'This is most likely not damage: under weights_only=True, torch.load refuses Python objects and newer pickle protocols.',
    remedy: 'If you trust the file, allow what it holds or pass weights_only=False.',
  },
];
