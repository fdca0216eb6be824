// The entry point of the grading screen in `probgen serve`.
import { serverBackend } from "./gradebook-api.js";
import { groupView } from "./groups/group-view.js";
import { startScreen } from "./screen.js";
import { sharingView, takeSharingLink } from "./sharing/sharing-view.js";
import { studentView, takeLinkedView } from "./student/student-view.js";

startScreen({
  backend: serverBackend,
  initialView: takeSharingLink() ?? takeLinkedView(),
  views: [groupView, studentView, sharingView],
});
