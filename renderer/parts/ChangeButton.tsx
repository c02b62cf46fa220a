import type { ComponentProps, ReactNode } from 'react';
import { isReadOnly, useStore } from '../state/store';

interface Props extends Omit<ComponentProps<'button'>, 'onClick'> {
  onPress: () => unknown;
}

/** A button that changes files. While a change is under way it is not `disabled`, which would take the focus away. */
export function ChangeButton({ onPress, disabled, title, ...rest }: Props): ReactNode {
  const readOnly = useStore(isReadOnly);
  const isChanging = useStore((state) => state.isChanging);
  return (
    <button
      {...rest}
      disabled={readOnly || disabled}
      aria-disabled={isChanging || undefined}
      title={readOnly ? 'The folder was opened read-only.' : title}
      onClick={(event) => {
        event.stopPropagation();
        if (!isChanging) onPress();
      }}
    />
  );
}
