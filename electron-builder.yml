appId: app.ckpt-triage.desktop
productName: Checkpoint Triage
copyright: The Checkpoint Triage authors
directories:
  output: release
  buildResources: assets
files:
  - dist/**
  - '!dist/cli.js'
# The engine turns Electron's view of archives off, so that a user's *.asar is a file. It must lie outside ours.
asarUnpack:
  - dist/{engine,worker}*.cjs
  - node_modules/@node-rs/**
npmRebuild: false
publish: null
artifactName: ckpt-triage-${version}-${os}-${arch}.${ext}
electronFuses:
  runAsNode: false
  # The app has no cookies, and encrypting them would bring a Keychain prompt.
  enableCookieEncryption: false
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  enableEmbeddedAsarIntegrityValidation: true
  onlyLoadAppFromAsar: true
  grantFileProtocolExtraPrivileges: false
  # Flipping a fuse breaks the signature without which Apple silicon will not start it.
  resetAdHocDarwinSignature: true
linux:
  target: [AppImage, deb]
  icon: assets/icon.png
  # The command line has the plain name.
  executableName: ckpt-triage-desktop
  maintainer: The Checkpoint Triage authors
  category: Development
  synopsis: Find out why a training job will not resume
  mimeTypes: [inode/directory]
deb:
  executableArgs: ['%f']
appImage:
  # Its desktop entry always ends in %U. With no list here, it would also get --no-sandbox.
  executableArgs: []
# Without a certificate, the fuses' ad-hoc signature is the only one. `identity: '-'` would keep a certificate from being used.
mac:
  target: dmg
  icon: assets/icon.png
  category: public.app-category.developer-tools
  extendInfo:
    NSNetworkVolumesUsageDescription: Checkpoints lie on mounted cluster storage.
    CFBundleDocumentTypes:
      - CFBundleTypeName: Folder
        CFBundleTypeRole: Viewer
        LSHandlerRank: Alternate
        LSItemContentTypes: [public.folder]
win:
  target: nsis
  icon: assets/icon.png
nsis:
  oneClick: false
  allowToChangeInstallationDirectory: true
