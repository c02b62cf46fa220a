import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './shell/App';
import { listenForCommands } from './state/commands';
import { connect } from './state/connection';
import { keepFocus } from './state/focus';
import { ignoreRepeats } from './state/gestures';
import { keepPlace } from './state/place';
import './styles/base.css';
import './styles/shell.css';
import './styles/overview.css';
import './styles/space.css';
import './styles/run.css';
import './styles/list.css';
import './styles/course.css';
import './styles/details.css';

connect();
listenForCommands();
keepPlace();
keepFocus();
ignoreRepeats();

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
