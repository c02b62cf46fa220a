import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './shell/App';
import { listenForCommands } from './state/commands';
import { connect } from './state/connection';
import './styles/base.css';
import './styles/shell.css';
import './styles/run.css';
import './styles/list.css';
import './styles/details.css';

connect();
listenForCommands();

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
