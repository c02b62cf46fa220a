import {
  ChevronDown,
  ClipboardPaste,
  FileText,
  Folder,
  Keyboard,
  RefreshCw,
  ScanSearch,
  Settings,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { spellAddress } from '../../app/model/protocol/address';
import type { OpenState } from '../../app/model/protocol/api';
import type { MenuCommand } from '../../app/model/protocol/menu';
import { printable } from '../../app/text/printable';
import { formatTime } from '../../app/text/wording';
import { run } from '../state/commands';
import { focusPage } from '../state/focus';

interface ToolProps {
  command: MenuCommand;
  icon: LucideIcon;
  label: string;
  iconOnly?: boolean;
}

function Tool({ command, icon: Icon, label, iconOnly }: ToolProps): ReactNode {
  return (
    <button
      className={iconOnly ? 'plain' : undefined}
      aria-label={label}
      title={iconOnly ? label : undefined}
      onClick={() => run(command)}
    >
      <Icon size={15} aria-hidden /> {!iconOnly && label}
    </button>
  );
}

export function Toolbar({ place }: { place: Extract<OpenState, { phase: 'open' }> }): ReactNode {
  const path = printable(spellAddress(place) + (place.file ? `/${place.file}` : ''));
  return (
    <header className="toolbar">
      <button className="skip" onClick={() => focusPage()}>
        Skip to the list
      </button>
      <button className="plain place" title={`${path}\nOpen another folder`} onClick={() => run('open')}>
        <Folder size={16} aria-hidden />
        <span className="clip start">
          <bdi>{place.sample ? 'Sample runs' : path}</bdi>
        </span>
        <ChevronDown size={14} aria-hidden />
      </button>
      {place.sample && <span className="tag">a scratch copy</span>}
      {place.readOnly && (
        <span className="tag">
          {place.saved
            ? `saved report${place.savedAt ? ` of ${formatTime(place.savedAt)}` : ', undated'}`
            : 'read-only'}
        </span>
      )}
      <span className="gap" />
      <Tool command="explain" icon={ClipboardPaste} label="Paste an error" />
      <Tool command="deep-check" icon={ScanSearch} label="Deep check" />
      <Tool command="report" icon={FileText} label="Report" />
      <Tool command="rescan" icon={RefreshCw} label="Check again" iconOnly />
      <Tool command="shortcuts" icon={Keyboard} label="Keyboard shortcuts" iconOnly />
      <Tool command="settings" icon={Settings} label="Settings" iconOnly />
    </header>
  );
}
