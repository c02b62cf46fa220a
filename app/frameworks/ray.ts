import { isJsonObject } from '../formats/json';
import type { Framework } from '../layout/framework';

/** Ray Train lists the saves that it keeps, and refuses to restart if one of them is gone. */
export const ray: Framework = {
  record: {
    name: 'checkpoint_manager_snapshot.json',
    errorWithout: 'CheckpointManagerInitializationError',
    paths: ({ checkpoint_results: results, latest_checkpoint_result: latest }) =>
      [results, latest]
        .flat()
        .filter(isJsonObject)
        .map((result) => result.checkpoint_dir_name),
  },
  watches: /^checkpoint_manager_snapshot\.json$/,
};
