<DescribeLaunchTemplatesResponse>
 <DescribeLaunchTemplatesResult>
  <launchTemplates>
   <member>
    <launchTemplateId>lt-06775dc7701564f61</launchTemplateId>
    <launchTemplateName>t</launchTemplateName>
    <createTime>2026-12-25T13:46:57.260000Z</createTime>
    <defaultVersionNumber>1</defaultVersionNumber>
    <latestVersionNumber>1</latestVersionNumber>
    <tagSet />
   </member>
  </launchTemplates>
 </DescribeLaunchTemplatesResult>
 <ResponseMetadata>
  <RequestId>00000000-0000-4000-8000-000000000000</RequestId>
 </ResponseMetadata>
</DescribeLaunchTemplatesResponse>
