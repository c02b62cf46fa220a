import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { sumOf } from '../../app/model/collections';
import { roomOf, type Fix } from '../../app/model/report';
import { countOf, formatBytes } from '../../app/text/wording';
import { FixButton } from '../parts/FixButton';

export function DeleteTemps({ fixes }: { fixes: Fix[] }): ReactNode {
  return (
    <FixButton fixes={fixes}>
      <Trash2 size={14} aria-hidden />
      Delete {countOf(fixes.length, 'stale temp file')} ({formatBytes(sumOf(fixes, roomOf))})
    </FixButton>
  );
}
