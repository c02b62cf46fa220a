import { hashOf } from '../formats/digest/hash';
import { isJsonObject, type JsonObject } from '../formats/json';
import { readJsonFile } from '../formats/json-file';
import type { Read, Reader } from '../formats/reader';
import type { Framework, LoaderMessage } from '../layout/framework';
import { isBadItem } from '../layout/messages';
import type { Tree } from '../layout/tree';
import { verdictOf, type AuxiliaryFile } from '../model/artifact';
import { baseName, parentPath } from '../model/files/paths';
import { corrupt, torn, type Finding } from '../model/finding';
import { countOf, formatBytes, formatNumber, sentences } from '../text/wording';

const MANIFEST = 'fetch-manifest.json';
const OWN_NAME = /^(fetch-manifest\.json|\d{5,}\.bin)(\.tmp)?$/;
/** A multihash: SHA-256, 32 bytes. */
const SHA256_PREFIX = '1220';

interface Shard {
  bytes: number;
  hash: string;
}

interface Manifest {
  view?: string;
  /** Absent if the manifest is damaged. */
  shards?: Map<string, Shard>;
}

function pickShards({ entries, dataset_view_id: view }: JsonObject): Manifest | string {
  if (typeof view !== 'string' || !Array.isArray(entries)) return 'It lacks dataset_view_id or entries.';
  const shards = new Map<string, Shard>();
  for (const entry of entries) {
    const { ordinal, bytes_len: bytes, content_hash: hash } = isJsonObject(entry) ? entry : {};
    if (typeof ordinal !== 'number' || typeof bytes !== 'number' || typeof hash !== 'string') {
      return 'One of its entries lacks an ordinal, a length or a hash.';
    }
    shards.set(`${String(ordinal).padStart(5, '0')}.bin`, { bytes, hash });
  }
  return { view, shards };
}

const manifestReader: Reader<Manifest> = {
  key: MANIFEST,
  async read(source) {
    const { finding, data } = await readJsonFile(source, pickShards);
    // Even a cut manifest may show whose folder this is.
    const view = /"dataset_view_id"\s*:\s*"([^"]*)"/.exec((await source.read(0, 4096)).toString())?.[1];
    return { finding, data: data ?? { view } };
  },
};

function shardReader({ bytes, hash }: Shard): Reader {
  return {
    key: `${bytes} ${hash}`,
    async read(source, depth) {
      const lengths = `${countOf(source.size, 'byte')} where the manifest says ${formatNumber(bytes)}.`;
      if (source.size !== bytes) return { finding: (source.size < bytes ? torn : corrupt)(`Holds ${lengths}`) };
      const checksums = hash.startsWith(SHA256_PREFIX);
      if (depth === 'deep' && checksums) {
        if (SHA256_PREFIX + (await hashOf(source)) !== hash.toLowerCase()) {
          return { finding: corrupt(`Its ${formatBytes(bytes)} do not have the SHA-256 that the manifest gives.`) };
        }
      }
      return { finding: { verdict: 'whole', format: 'bytes', depth, checksums, facts: {} } };
    },
  };
}

async function inspect(tree: Tree): Promise<AuxiliaryFile[]> {
  const readManifest = (name: string): Promise<Read<Manifest>> | Read<Manifest> =>
    tree.entries.has(name) ? tree.read(name, manifestReader) : {};
  const [main, temp] = await Promise.all([readManifest(MANIFEST), readManifest(`${MANIFEST}.tmp`)]);
  const shards = main.data?.shards ?? temp.data?.shards;
  const view = main.data?.view ?? temp.data?.view;
  // The dataset's source folder has the same files, and nothing removed from it comes back.
  const isCache =
    view === undefined ? baseName(parentPath(tree.location)) === 'datasets' : view === baseName(tree.location);

  const findings = new Map<string, Finding | undefined>([
    [MANIFEST, main.finding],
    [`${MANIFEST}.tmp`, temp.finding],
  ]);
  await Promise.all(
    [...tree.entries.keys()]
      .filter((name) => /^\d/.test(name))
      .map(async (name) => {
        const shard = shards?.get(name.replace(/\.tmp$/, ''));
        if (shard) findings.set(name, (await tree.read(name, shardReader(shard))).finding);
        else if (name.endsWith('.tmp') && main.finding?.verdict !== 'unreadable')
          findings.set(name, torn('No manifest lists it.'));
      }),
  );
  return [...findings].flatMap(([name, finding]): AuxiliaryFile[] => {
    if (!finding) return [];
    const { remedy, ...verdict } = name.endsWith('.tmp')
      ? judgeTemp(name, finding, findings, tree)
      : judgeShard(name, finding, findings);
    const source =
      remedy && `This folder is not named for the manifest's dataset, so it may be the source and is left alone.`;
    const found = { kind: 'auxiliary', name, ...tree.entries.get(name), ...verdict } as const;
    return [isCache ? { ...found, remedy } : { ...found, reason: sentences(verdict.reason, source) }];
  });
}

type Findings = Map<string, Finding | undefined>;
type Verdict = Omit<AuxiliaryFile, 'kind' | 'name'>;

function judgeShard(name: string, finding: Finding, findings: Findings): Verdict {
  const matches = finding.verdict === 'whole' && finding.depth === 'deep' ? 'length and hash match' : 'length matches';
  const verdict = verdictOf(finding, 'cache', name === MANIFEST ? 'Whole manifest.' : `Its ${matches} the manifest.`);
  if (finding.verdict === 'whole' || finding.verdict === 'unreadable') return verdict;
  const hasStandIn = findings.get(`${name}.tmp`)?.verdict === 'whole';
  const reason = `${verdict.reason} A cache never fetches it again while it is there.`;
  return { ...verdict, reason, remedy: hasStandIn ? undefined : { does: 'delete' } };
}

function judgeTemp(name: string, finding: Finding, findings: Findings, tree: Tree): Verdict {
  if (finding.verdict === 'unreadable') return verdictOf(finding, 'temp', '');
  const to = name.replace(/\.tmp$/, '');
  const orphan = { role: 'temp', status: 'orphaned' } as const;
  if (finding.verdict !== 'whole') {
    return { ...orphan, reason: `Partial temp file of ${to}. ${finding.reason}`, remedy: { does: 'delete' } };
  }
  const rival = findings.get(to)?.verdict;
  return {
    ...orphan,
    reason: `Whole temp file of ${to}: the fetch stopped just before its rename.`,
    whole: finding,
    remedy:
      rival === 'whole' || rival === 'unreadable'
        ? { does: 'delete', caution: `It is whole, and ${to} is there too.` }
        : { does: 'promote', to, displaces: tree.entries.get(to)?.stamp },
  };
}

const isManifest = (name: string): boolean => name === MANIFEST || name === `${MANIFEST}.tmp`;

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /failed hash verification/,
    rank: 'framework',
    meaning: 'A cached shard is damaged.',
    remedy: 'Delete it, and it is fetched again.',
    fits: (item) => isBadItem(item) && item.kind === 'cache',
  },
];

/** burn_p2p's `datasets/VIEW_ID/`. An absent shard is normal: only leased ones are fetched. */
export const shardCache: Framework = {
  barsTrash: isManifest,
  store: { recognises: (names) => [...names].some(isManifest), holds: (name) => OWN_NAME.test(name), inspect },
  watches: /^fetch-manifest\.json$/,
  messages: MESSAGES,
};
